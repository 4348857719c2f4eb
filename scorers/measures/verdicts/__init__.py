"""The measures of imported verdicts. Only the report imports them, so they may use pandas."""
