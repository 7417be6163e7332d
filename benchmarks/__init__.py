"""Speed and honesty, measured against peers."""
