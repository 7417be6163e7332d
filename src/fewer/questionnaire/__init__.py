"""A network's questionnaire: measuring it, and serving its page."""
