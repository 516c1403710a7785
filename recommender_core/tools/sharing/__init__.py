"""An anonymous package of a study and its data, for a public archive."""
