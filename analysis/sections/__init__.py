"""Each experiment's sentences in the report."""
