"""Ladders of true names, and the answers that are built from them."""
