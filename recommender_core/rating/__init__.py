"""The public functions that adjust an anchored rating. docs/library.md lists them."""
