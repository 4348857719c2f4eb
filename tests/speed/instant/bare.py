"""The least that an Inspect task can do with the same prompts: one call and one score each."""

import os

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes


@task
def bare():
    return Task(dataset=json_dataset(f"{os.environ['INSTANT_FOLDER']}/prompts.json"), scorer=includes())
