"""All that fits or measures after the choice."""
