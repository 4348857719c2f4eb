"""Coupled networks: hard to search, yet settled by two explanations that are easy to check."""
