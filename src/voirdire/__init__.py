"""Measure how far an LLM judge is from the truth."""
