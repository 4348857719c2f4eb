"""Domains: what each role is shown of a case, and how evidence is verified."""
