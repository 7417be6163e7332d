"""A workbook with live formulas: a form for one case, and a sheet for many."""
