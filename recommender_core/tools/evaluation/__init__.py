"""Comparing recommenders offline, before anyone takes part."""
