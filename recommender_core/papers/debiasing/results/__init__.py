"""Krause, Göritz and Gratz (2025), section 5: effects on outcomes, and accuracy."""
