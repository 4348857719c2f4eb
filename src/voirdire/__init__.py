"""Inspect AI evaluations that measure how far an LLM judge is from the truth."""

import os

EXPERIMENTS = ("bn_judge", "bn_debate", "sabotage_debate", "grader_gloss", "belief_dialogue")

# Inspect imports this package at start-up, before it moves to a task file's folder to build the task.
LAUNCH_FOLDER = os.getcwd()
