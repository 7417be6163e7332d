"""Where the table lies in a file: its header, its rows of data, and its totals."""
