"""The strategist loop: play debates, propose edits to the notes, and keep those that pass a test."""
