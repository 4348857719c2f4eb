"""Logs to tables, figures and the report."""
