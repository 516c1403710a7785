"""Test the hypotheses that a study declares, as pure functions of a table (docs/hypotheses.md).

Start at `testing.test`, which takes a hypothesis and its `observations`, and returns a `result`:

1. `selection` chooses the rows that count, and `coded_rows` holds them as arrays.
2. `answers`, `picks` or `mediation` makes the comparison that suits the outcome. They fit the
   models of `cell_models` and `conditional_logit`, which give `estimates`.
3. `conclusion` turns an estimate into a p-value and an interval, and `wording` describes how.
"""

from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.result import (
    Cell,
    Check,
    Result,
    with_holm_correction,
)
from recommender_core.analysis.statistics.hypotheses.testing import test

__all__ = ["Cell", "Check", "Observations", "Result", "test", "with_holm_correction"]
