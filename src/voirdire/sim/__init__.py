"""Simulated models with planted effects. They read only their messages."""
