"""The report of a clustering of columns."""
