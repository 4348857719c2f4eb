"""Roles that look into a project with tools before they reply."""
