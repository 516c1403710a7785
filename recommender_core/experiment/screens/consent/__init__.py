"""These screens open a study: they ask for consent, and assign a participant to a cell."""
