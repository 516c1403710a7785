"""Keep a rehearsal from calling a slow or paid plug-in thousands of times unasked.

Nobody can see from a function whether it costs money. But one that does has to ask another
computer, and that shows: it opens a connection, or it spends its time waiting. A plug-in that does
neither, and is fast, may be called without limit.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from statistics import median
from typing import Any, Literal, Self

from recommender_core.errors import InputError
from recommender_core.models.plugins.calls import CallOutcome, NoteCall, PluginCall
from recommender_core.models.plugins.functions import PluginFunction
from recommender_core.models.plugins.runners import (
    IN_THIS_PROCESS,
    DirectRunner,
    PluginRunner,
    current_runner,
    plugins_run_by,
)

PluginChoice = Literal["real", "stand-in", "stand-in-notes"] | None
"""These are the values of the option --plugins. None says that the researcher has not chosen."""
CALLS_UNASKED = 60
"""A costly plug-in gets at most so many calls without that option."""
_SLOW_SECONDS = 0.1
_SHORTEST_WAIT = 0.005
_CALLS_TO_JUDGE_SPEED = 7
"""The first calls of a fast plug-in may be slow, as they fill its caches."""
_PEOPLE_TO_FORECAST_FROM = 2


class TooManyCalls(InputError):
    """A command would call a costly plug-in more often than it may. The plug-in has not failed."""


@dataclass
class CallTally:
    """A CallTally sums up the calls that one function has had."""

    seconds: list[float] = field(default_factory=list)
    """How long each call took."""
    slow_calls: int = 0
    """How many of them took long, or did little but wait."""
    uses_network: bool = False
    most_at_once: int = 1
    """The most calls that were asked for together, as {because} does."""
    by_person: Counter[int] = field(default_factory=Counter)
    """How often it was called for each person, by their seed."""

    def add(self, outcome: CallOutcome) -> None:
        self.seconds.append(outcome.seconds)
        self.uses_network |= outcome.used_network
        # A library in C, or another program, can use the network without Python noticing.
        only_waited = outcome.seconds > max(_SHORTEST_WAIT, 10 * outcome.cpu_seconds)
        self.slow_calls += outcome.seconds > _SLOW_SECONDS or only_waited

    @property
    def is_costly(self) -> bool:
        calls = len(self.seconds)
        return self.uses_network or (calls >= _CALLS_TO_JUDGE_SPEED and self.slow_calls > calls / 2)


class CallBudget(PluginRunner):
    """A CallBudget is the runner of a command that takes made-up people through a study.

    Use it in a `with` statement, around loading the study too. It raises TooManyCalls.
    """

    def __init__(
        self,
        choice: PluginChoice = None,
        people: int | None = None,
        *,
        limit: int = CALLS_UNASKED,
        runner: DirectRunner = IN_THIS_PROCESS,
    ) -> None:
        """If it knows how many `people` will come, it stops after the first few of them."""
        self.people = people
        self.tallies: dict[str, CallTally] = defaultdict(CallTally)
        """The keys are the functions' names."""
        self.remarks: list[str] = []
        """One sentence for each stand-in that was used. They belong with the command's results."""
        self._choice = choice
        self._limit = limit
        self._runner = runner
        self._in_force = ExitStack()

    def __enter__(self) -> Self:
        self._in_force.enter_context(plugins_run_by(self))
        return self

    def __exit__(self, *_: object) -> None:
        self._in_force.close()

    def load(self, function: PluginFunction) -> None:
        # Loading may need a key or a package, which a rehearsal with stand-ins should not.
        if self._choice not in ("stand-in", "stand-in-notes"):
            self._runner.load(function)

    def results(self, calls: Sequence[PluginCall]) -> list[bytes]:
        first = calls[0]
        writes_notes = isinstance(first, NoteCall)
        if self._choice == "stand-in" or (self._choice == "stand-in-notes" and writes_notes):
            stand_in = "a placeholder for its notes" if writes_notes else "random scores"
            remark = (
                f"The plug-in {first.function.name} was not called. Its stand-in gave {stand_in}."
            )
            if remark not in self.remarks:
                self.remarks.append(remark)
            return [call.stand_in() for call in calls]

        tally = self.tallies[first.function.name]
        tally.most_at_once = max(tally.most_at_once, len(calls))
        results = []
        for call in calls:
            if self._choice != "real" and tally.is_costly:
                self._stop_if_too_many(call, tally)
            outcome = self._runner.make(call)
            tally.add(outcome)
            tally.by_person[_seed_of(call)] += 1
            results.append(outcome.result)
        return results

    def _stop_if_too_many(self, call: PluginCall, tally: CallTally) -> None:
        made, people_met = len(tally.seconds), len(tally.by_person)
        # People may take turns, so the one with most calls has come closest to the study's end.
        per_person = max(tally.by_person.values())
        expected = per_person * (self.people or 0)
        is_between_people = _seed_of(call) not in tally.by_person
        can_forecast = is_between_people and people_met >= _PEOPLE_TO_FORECAST_FROM
        if made < self._limit and not (can_forecast and expected > self._limit):
            return
        seconds = median(tally.seconds)
        cost = "uses the network, so its calls may cost money" if tally.uses_network else "is slow"
        forecast = "More would follow."
        if expected > made:
            forecast = (
                f"One person has needed {per_person:,} so far. If all {self.people:,} do, expect "
                f"about {expected:,} calls in {_duration(expected * seconds)}, and more for any "
                "lists that were still to come."
            )
        raise TooManyCalls(
            f"The plug-in {call.function.name} {cost}. This command stopped after {made:,} calls "
            f"of {seconds:.2f} s each. {forecast} Add `--plugins real` to make them all. Or add "
            "`--plugins stand-in` to make none, and use random scores and placeholder notes. "
            "`--plugins stand-in-notes` replaces only the notes."
        )


def stand_in_remarks() -> list[str]:
    """Return a sentence for each plug-in that the running command has replaced by a stand-in."""
    runner = current_runner()
    return list(runner.remarks) if isinstance(runner, CallBudget) else []


def _seed_of(call: PluginCall) -> int:
    """Return the seed of the person whom the call is for, which `generator_for` puts first."""
    sequence: Any = call.rng.bit_generator.seed_seq
    return int(sequence.entropy[0])


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"
