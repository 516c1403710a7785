"""`adjustment.py` has the public functions that adjust a rating. docs/library.md lists them."""
