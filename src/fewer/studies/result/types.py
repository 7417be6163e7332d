"""What `result.json` holds."""

FORMAT = 1
