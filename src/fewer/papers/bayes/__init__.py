"""Bayesian networks with a progressive questionnaire."""
