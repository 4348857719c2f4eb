"""The material of each experiment and its ground truth. Nothing here imports Inspect."""
