"""The further tables of each paper's protocol: a module per analysis, with `analyse(run)`."""
