"""Post-hoc adjustment of anchored ratings, and the experiments that test it."""
