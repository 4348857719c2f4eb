"""The claims that simulated people hold."""
