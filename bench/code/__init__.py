"""Programs that are sabotaged or honest."""
