"""The kinds of chart, and how any is laid out and saved."""
