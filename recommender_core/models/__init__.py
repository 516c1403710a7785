"""Predicting what a person will like: trained models, their fitting, and the recommenders."""
