"""The two integer programs that cluster columns, and their solver."""
