"""List the papers whose analyses the commands pass to the general analysis."""

from recommender_core.papers.anchoring.paper import ANCHORING
from recommender_core.papers.debiasing.paper import DEBIASING

PAPERS = (ANCHORING, DEBIASING)
"""The papers' sections and tests come in this order."""
