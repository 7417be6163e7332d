"""From a table to arrays: the target, dependent rows, leaks and costs."""
