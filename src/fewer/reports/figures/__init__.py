"""What draws: the one look of all figures, and the figures of a study and of an evaluation."""
