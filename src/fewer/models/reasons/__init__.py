"""What each answer adds to a prediction."""
