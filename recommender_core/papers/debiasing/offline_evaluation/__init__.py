"""Comparing de-biasing methods on recorded choices: Table 1 of Krause et al. (2025)."""
