"""Random forests and gradient boosting on binned columns."""
