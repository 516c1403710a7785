"""Predict ratings with a trained model (`model.py`), and define rating tasks (`settings.py`)."""
