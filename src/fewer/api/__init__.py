"""The functions and results that `import fewer` gives."""
