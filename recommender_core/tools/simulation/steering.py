"""Find what makes the later course of a study depend on a person's answers and reactions.

An answer *steers* if it decides which steps or lists come next, or in which of a hypothesis's
groups the person counts. Such an answer cannot be drawn apart from what follows from it.
"""

from collections.abc import Iterator
from functools import cached_property

from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.models.recommenders.answer_settings import questions_in
from recommender_core.models.recommenders.declarations import answers_read


class Steering:
    """Steering says which answers steer one study, and whether its lists learn."""

    def __init__(self, sequence: Sequence) -> None:
        self._sequence = sequence
        self._plan = sequence.plan

    def _in_steps(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Yield the path and the question of each { answer = } in the steps' own settings."""
        for step in self._sequence.steps:
            yield from questions_in(step.settings)

    @cached_property
    def of_lists(self) -> frozenset[str]:
        """The questions that set a recommender or a filter, or choose the recommender."""
        specs = [self._plan.recommenders[name] for name in self._sequence.recommenders]
        in_steps = (question for _, question in self._in_steps())
        return frozenset(in_steps).union(*map(answers_read, specs))

    @cached_property
    def filter_columns(self) -> dict[str, str]:
        """The catalogue's column by which each question filters, if it does."""
        columns = {q: path[-1] for path, q in self._in_steps() if "only" in path}
        for spec in self._plan.recommenders.values():
            columns |= {question: path[-1] for path, question in questions_in(spec.only)}
        return columns

    @cached_property
    def questions(self) -> frozenset[str]:
        """All questions whose answers steer."""
        plan = self._plan
        compared = {name for hypothesis in plan.hypotheses for name in hypothesis.compare}
        at_entry = {each.name for each in plan.measures if each.step in self._sequence.untreated}
        factors = {*plan.factors, *(name for each in plan.measures for name in each.varied)}
        return self.of_lists.union(plan.answer_options, compared - at_entry - factors)

    @cached_property
    def lists_respond(self) -> bool:
        """Whether a list can depend on an answer, or on what a person did with an earlier list."""
        screens = self._sequence.screens
        return bool(self.of_lists) or any(each.recommenders and each.provides for each in screens)
