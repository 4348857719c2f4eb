"""One file for each Inspect task."""

from .belief_dialogue import belief_dialogue
from .bn_debate import bn_debate
from .bn_judge import bn_judge
from .grader_gloss import grader_gloss
from .qa_debate import qa_debate
from .sabotage_debate import sabotage_debate

__all__ = ["belief_dialogue", "bn_debate", "bn_judge", "grader_gloss", "qa_debate", "sabotage_debate"]
