"""Strategy notes: the starting ones, and the store of learned ones."""
