"""What a study found, as typed data that never fits anything."""
