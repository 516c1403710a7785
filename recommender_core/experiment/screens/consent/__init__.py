"""Consent and assignment."""
