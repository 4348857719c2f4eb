"""The journal and the report of a strategist loop."""
