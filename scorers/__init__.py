"""From a reply to a score, and from scores to statistics."""
