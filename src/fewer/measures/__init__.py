"""Correlations, entropies and metrics."""
