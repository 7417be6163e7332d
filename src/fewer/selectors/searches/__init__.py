"""Selectors that search over subsets."""
