"""Copula clustering of columns before forests."""
