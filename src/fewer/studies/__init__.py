"""Protocols, the nested run, the choice, and the result."""
