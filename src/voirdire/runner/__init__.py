"""Planning, running and resuming evals within a budget."""
