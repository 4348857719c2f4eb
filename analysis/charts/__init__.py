"""Each experiment's figures and tables."""
