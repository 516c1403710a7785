"""A study as screens see it: its plan, catalogue, texts, displays and models."""
