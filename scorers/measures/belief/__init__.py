"""The parts of the measures of `belief_dialogue`."""
