"""Fitting models to choices, ratings, clicks or vectors, and measuring how good they are."""
