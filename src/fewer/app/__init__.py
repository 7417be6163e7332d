"""The questionnaire: a page, and the JSON API behind it."""
