"""A fitted model: predict, save, load, export."""
