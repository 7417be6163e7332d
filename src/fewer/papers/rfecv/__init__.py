"""A statistical comparison of selectors and learners."""
