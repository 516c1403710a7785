"""Work out from a plan alone which test each hypothesis will get, if the data are complete.

The analysis decides this from the rows. The tests of the preregistration hold the two together.
"""

from collections.abc import Iterator, Sequence

from recommender_core.analysis.hypotheses import (
    factor_that_sets_slope,
    is_mirrored,
    kind_of,
    times_in,
)
from recommender_core.analysis.report import apa
from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.analysis.statistics.hypotheses.observations import column_for
from recommender_core.analysis.statistics.hypotheses.result import Result
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.hypotheses import Hypothesis, is_trend
from recommender_core.experiment.plan.plan import ROUND, Plan


def planned_tests(plan: Plan) -> list[Result]:
    """Return a result without numbers for each hypothesis. Its `model` names just the errors."""
    outline = Outline(plan)
    return [_PlannedTest(outline, hypothesis).result() for hypothesis in plan.hypotheses]


class _PlannedTest:
    """A _PlannedTest knows what the rows of one hypothesis will look like."""

    def __init__(self, outline: Outline, hypothesis: Hypothesis) -> None:
        self._plan, self._hypothesis = outline.plan, hypothesis
        plan = outline.plan
        measure = plan.measures_named(hypothesis.outcome)[0]
        self._measure, self._kind = measure, kind_of(measure)
        placed = next(each for each in outline.placed if each.step.name == measure.step)
        within = {name: plan.factors[name].levels for name in placed.for_each} | measure.varied
        if placed.round:
            all_rounds = plan.factors_for(placed.step)[ROUND].levels
            within[ROUND] = placed.step.when.get(ROUND, all_rounds)
        self._within = {name for name, levels in within.items() if len(levels) > 1}
        between = {} if measure.step in outline.untreated else plan.between
        self._factors = {name for name, levels in between.items() if len(levels) > 1}
        self._factors |= self._within | hypothesis.compare.keys()
        self._factors -= {factor_that_sets_slope(plan, hypothesis)}
        self._by_item = measure.per_item and (self._kind != "pick" or bool(hypothesis.slope))

    def result(self) -> Result:
        version = 3 if self._hypothesis.slope else 2
        errors = f"HC{version}"
        if self._by_item:
            errors = f"CR{version} by person and item"
        elif self._within or self._kind == "pick":
            errors = f"CR{version} by person"
        name, method = self._hypothesis.name, tuple(self._method())
        return Result(name, errors, "", apa.LEVEL, method, familiar_name=self._familiar_name())

    def _familiar_name(self) -> str:
        hypothesis = self._hypothesis
        is_plain = self._kind == "number" and not hypothesis.predictors and not self._by_item
        if not is_plain or len(self._factors) != 1:
            return ""
        return wording.familiar_name(hypothesis, within_people=bool(self._within))

    def _method(self) -> Iterator[str]:
        hypothesis, kind = self._hypothesis, self._kind
        if hypothesis.log_times:
            for name, shortest in times_in(self._plan, hypothesis).items():
                called = "The outcome" if name == hypothesis.outcome else f"`{column_for(name)}`"
                yield wording.logged_times(called, shortest)
        if is_mirrored(self._plan, hypothesis):
            yield wording.MIRRORED
        elif kind != "pick" and self._within & hypothesis.compare.keys():
            yield wording.COMPLETE_PAIRS
        several = {name for name, levels in hypothesis.compare.items() if len(levels) > 2}
        yield from wording.sentences_on_the_test(
            hypothesis,
            kind,
            omnibus_within_people=bool(several & self._within),
            by_item=self._by_item,
            may_borrow=True,
            is_trend=is_trend(hypothesis, self._plan),
        )
        shares: Sequence[str] = self._measure.options
        if self._kind == "pick" and not hypothesis.compare and not hypothesis.slope:
            shares = next(iter(self._measure.varied.values()), ())
        if len(shares) > 2 and hypothesis.expect == "different" and not hypothesis.through:
            yield wording.SEVERAL_SHARES
