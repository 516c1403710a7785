"""Learning a participant's taste."""
