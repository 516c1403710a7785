"""Lists of whom to approve, give a bonus, credit or debrief. Nothing here moves money."""
