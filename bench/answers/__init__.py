"""Questions with two answers, of which one is right."""
