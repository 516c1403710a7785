"""This screen is the last page of every study."""
