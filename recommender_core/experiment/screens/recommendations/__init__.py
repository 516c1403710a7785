"""Lists of recommended items."""
