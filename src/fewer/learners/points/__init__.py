"""Point scores that can be added up by hand."""
