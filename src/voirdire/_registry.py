"""What Inspect imports to find the tasks, scorers, sandbox and simulated models."""
