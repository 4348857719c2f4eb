"""Send stored cases out to be judged blind."""
