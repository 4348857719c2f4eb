"""Write verdicts that were made elsewhere as Inspect logs, for the report."""
