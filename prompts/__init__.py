"""Every word that a model reads, and the readers of its answers."""
