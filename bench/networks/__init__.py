"""Bayesian networks, their exact posteriors and their disclosure games."""
