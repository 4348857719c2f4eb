"""One file for each Inspect task."""
