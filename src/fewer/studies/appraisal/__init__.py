"""What a reviewer asks of predictions on unseen rows, for a study and an evaluation alike."""
