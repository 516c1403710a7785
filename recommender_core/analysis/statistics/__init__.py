"""Compute statistics from plain tables. Nothing here knows of exports or reports.

| To …                                             | See                                        |
|--------------------------------------------------|--------------------------------------------|
| test a hypothesis that a study declares          | `hypotheses/`                              |
| get a mean or a t-test                           | `means`                                    |
| run an ANCOVA, its contrasts and its checks      | `anova`                                    |
| run a regression with several rows per person    | `clustered_regression`                     |
| judge a questionnaire's scales                   | `scales`, `factor_analysis`                |
| get an effect size's interval, or Holm's p       | `effect_sizes`, `multiplicity`             |

They are built on `design_matrix`, `least_squares`, and the robust errors of `cr2` and `robust`.
"""

from math import nan


class NotEstimable(Exception):
    """NotEstimable says that the data cannot answer a question, and its message says why.

    The message is a clause that follows "… cannot be estimated:". The tests of hypotheses and
    the factor analysis give whole sentences instead, which become a result's cause or caveat.
    """

    def __init__(self, cause: str, estimate: float = nan) -> None:
        """Give an `estimate` if a difference is known, but has no error to test it by."""
        super().__init__(cause)
        self.estimate = estimate
