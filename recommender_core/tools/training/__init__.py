"""Fitting and tuning models, and saying what they are worth."""
