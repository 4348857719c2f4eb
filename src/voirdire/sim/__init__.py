"""Simulated models with planted effects. They read only the text of their messages."""
