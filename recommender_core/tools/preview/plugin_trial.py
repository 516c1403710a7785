"""Run a study's plug-ins on example participants, before real ones wait for them."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts import item_notes
from recommender_core.experiment.screens.parts.actions import Refused
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.plugins.budget import CallBudget, CallTally, TooManyCalls
from recommender_core.models.plugins.runners import IN_THIS_PROCESS, DirectRunner
from recommender_core.models.recommenders.declarations import Recommending
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.models.recommenders.study_recommenders import Recommenders
from recommender_core.study import Study
from recommender_core.tools.preview.example_participant import (
    cells_to_show,
    example_runs,
    experiment_procedure,
)

MOST_COSTLY_CALLS = 30
"""The trial makes at most so many calls to a function that is slow or uses the network."""
_NOTICEABLE_SECONDS = 1.0
"""Participants notice a longer wait than this."""


class PluginFindings(NamedTuple):
    """PluginFindings are what `recstudy check` says about a study's plug-ins."""

    problems: list[InputError]
    warnings: list[InputError]
    notes: list[str]
    costly: list[str]
    """These recommenders should not be run for many more people."""


@dataclass
class _ExampleProfiles:
    """_ExampleProfiles hold what the example participants had told the recommenders."""

    last: Profile = field(default_factory=Profile)
    """The profile at the last page that showed recommendations."""
    with_reasons: dict[str, Profile] = field(default_factory=dict)
    """The profile for each recommender whose list gives reasons with {because}."""
    shown: set[str] = field(default_factory=set)
    """The recommenders whose lists they saw."""
    failures: list[str] = field(default_factory=list)


def try_plugins(study: Study, runner: DirectRunner = IN_THIS_PROCESS) -> PluginFindings:
    """Take an example participant through every cell, and say how long each plug-in took."""
    findings = PluginFindings([], [], [], [])
    plan, file = study.plan, study.folder / "study.toml"
    functions = {
        name: spec.type for name, spec in plan.recommenders.items() if is_plugin(spec.type)
    }
    note_functions = item_notes.note_plugins(plan)
    if not functions and not note_functions:
        if plan.recommending.plugin_seconds != Recommending().plugin_seconds:
            message = "This study has no plug-in, so this has no effect. Remove it."
            findings.warnings.append(
                InputError(message, file=file, place="recommending.plugin_seconds")
            )
        return findings

    with CallBudget(limit=MOST_COSTLY_CALLS, runner=runner) as budget:
        try:
            for problem in _problems(experiment_procedure(study), list(functions)):
                findings.problems.append(problem)
        except TooManyCalls:
            findings.notes.append(
                f"The trial of the plug-ins ended early, after {MOST_COSTLY_CALLS} calls to one "
                "that is slow or uses the network. To try every condition, run `recstudy preview` "
                "with `--plugins real`."
            )
    if findings.problems:
        return findings

    for name, function in (functions | {each: each for each in note_functions}).items():
        if function not in budget.tallies:
            continue
        tally = budget.tallies[function]
        seconds = _seconds_for_a_list(tally)
        findings.notes.append(_time_in_words(name, tally, seconds))
        if name in functions and (tally.is_costly or seconds > _NOTICEABLE_SECONDS):
            findings.costly.append(name)
        if max(tally.seconds) > plan.recommending.plugin_seconds / 2:
            message = (
                f"A call to `{name}` took {max(tally.seconds):.1f} s, which is over half of this "
                "limit. Whoever meets a slower one is paused. Raise it."
            )
            findings.warnings.append(
                InputError(message, file=file, place="recommending.plugin_seconds")
            )
    return findings


def _problems(procedure: Procedure, plugins: list[str]) -> Iterator[InputError]:
    """Yield each failure of a plug-in, and each {because} that one of `plugins` cannot fill."""
    profiles = _collect_profiles(procedure)
    if profiles.failures:
        yield from map(InputError, dict.fromkeys(profiles.failures))
        return
    recommenders = procedure.study.recommender
    for name in plugins:
        assert recommenders is not None
        try:
            if name not in profiles.shown:
                recommenders.for_person(profiles.last, seed=0).ranking(name, 1)
            profile = profiles.with_reasons.get(name)
            if profile is not None and not _has_reasons(recommenders, name, profile):
                cause = "Its scores do not depend on the person's picks or ratings"
                message = f"{cause}, so {{because}} would be untrue. Give it another note."
                file = procedure.study.folder / "study.toml"
                yield InputError(message, file=file, place=f"recommenders.{name}")
        except RecommenderError as error:
            yield error


def _collect_profiles(procedure: Procedure) -> _ExampleProfiles:
    """Take an example participant through each cell, to its end or until a plug-in fails."""
    profiles = _ExampleProfiles()
    for cell in cells_to_show(procedure):
        try:
            for run in example_runs(procedure, procedure.study.plan.languages[0], cell):
                screen, visit = procedure.at(run)
                if screen.recommenders:
                    profiles.last = run.profile
                    profiles.shown.update(screen.recommenders)
                if item_notes.gives_reasons(visit):
                    profiles.with_reasons |= dict.fromkeys(screen.recommenders, profiles.last)
                profiles.failures += _failures_of_controls(procedure, run)
        except RecommenderError as error:
            profiles.failures.append(str(error))
    return profiles


def _failures_of_controls(procedure: Procedure, run: Run) -> Iterator[str]:
    """Yield what fails at a control's extremes. A paused person could not move it back."""
    screen, visit = procedure.at(run)
    for action in screen.actions_to_try(visit):
        copy, now = deepcopy(run), datetime.now(UTC)
        with suppress(Refused):  # One option alone may be too few for its question.
            procedure.act(copy, action, now)
            procedure.prepare(copy, now)
        if copy.failure:
            yield copy.failure


def _has_reasons(recommenders: Recommenders, name: str, profile: Profile) -> bool:
    """Return whether the recommender can name a pick or rating as the reason for any item."""
    person = recommenders.for_person(profile, seed=0)
    return any(person.because(name, item) for item in recommenders.inputs.pool)


def _seconds_for_a_list(tally: CallTally) -> float:
    """Return the usual wait for a list. With {because}, it takes one more call for each reason."""
    calls = tally.most_at_once + 1 if tally.most_at_once > 1 else 1
    return calls * median(tally.seconds)


def _time_in_words(name: str, tally: CallTally, seconds: float) -> str:
    words = f"The plug-in `{name}` takes {1000 * seconds:,.0f} ms for a list"
    if tally.most_at_once > 1:
        words += f", in {tally.most_at_once + 1} calls for {{because}}"
    if tally.uses_network:
        words += ", and uses the network"
    if seconds > _NOTICEABLE_SECONDS:
        words += ". Participants will notice that wait, so it is part of any condition that has it"
    return f"{words}."
