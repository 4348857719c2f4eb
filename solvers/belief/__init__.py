"""The dialogues of `belief_dialogue`, and their reader."""
