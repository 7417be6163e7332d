"""The figures of each paper's section: a module per analysis, with `figures(data, summary)`."""
