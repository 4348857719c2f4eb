"""Programs whose flaw takes a long search to find and a few steps to check, at any level of difficulty."""
