"""Predicted ratings beside items."""
