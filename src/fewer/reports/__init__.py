"""Self-contained HTML reports, their figures, and their sentences."""
