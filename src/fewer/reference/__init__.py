"""The strongest model of a training set, and the selector and learner that learn from it."""
