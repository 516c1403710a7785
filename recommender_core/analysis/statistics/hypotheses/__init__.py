"""The statistics of declared hypotheses, as pure functions of a table (docs/hypotheses.md)."""

from recommender_core.analysis.statistics.hypotheses.hypotheses import test
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.result import Cell, Check, Result, holm
from recommender_core.analysis.statistics.hypotheses.scales import Assessment, assess

__all__ = ["Assessment", "Cell", "Check", "Observations", "Result", "assess", "holm", "test"]
