"""These screens ask questionnaires: plainly, as a quiz, or inside a researcher's own template."""
