"""Candidates, tasks, the race, the choice and the nested run."""
