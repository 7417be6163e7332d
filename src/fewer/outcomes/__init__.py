"""Each kind of target, as an object that the engine asks."""
