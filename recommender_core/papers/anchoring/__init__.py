"""Anchoring: the analyses and the rating adjustment of Adomavicius et al. (2014)."""
