"""Who is asked what."""
