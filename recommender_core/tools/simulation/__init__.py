"""Simulated participants, for bots, rehearsals and power analysis."""
