"""Run a study's plug-ins on example participants, before real ones wait for them."""

import time
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.screens.parts import item_notes
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.models.recommenders.study_recommenders import Recommenders
from recommender_core.study import Study
from recommender_core.tools.preview.example_participant import (
    cells_to_show,
    example_runs,
    experiment_procedure,
)

SLOW_SECONDS = 0.1
"""A plug-in is slow above this, which is about three times what the server spends on a page."""
_TIMED_RUNS = 3


class PluginFindings(NamedTuple):
    """PluginFindings are what `recstudy check` says about a study's plug-ins."""

    problems: list[InputError]
    warnings: list[InputError]
    notes: list[str]


@dataclass
class _ExampleProfiles:
    """_ExampleProfiles hold what the example participants had told the recommenders."""

    last: Profile = field(default_factory=Profile)
    """The profile at the last page that showed recommendations."""
    with_reasons: dict[str, Profile] = field(default_factory=dict)
    """The profile for each recommender whose list gives reasons with {because}."""
    failures: list[str] = field(default_factory=list)


def try_plugins(study: Study) -> PluginFindings:
    """Take an example participant through every cell, and then time each plug-in on one."""
    findings = PluginFindings([], [], [])
    names = [name for name, spec in study.plan.recommenders.items() if is_plugin(spec.type)]
    if not names:
        return findings
    procedure = experiment_procedure(study)
    recommenders = procedure.study.recommender
    assert recommenders is not None
    profiles = _collect_profiles(procedure)
    if profiles.failures:
        findings.problems.extend(map(InputError, dict.fromkeys(profiles.failures)))
        return findings
    file = study.folder / "study.toml"
    for name in names:
        place = f"recommenders.{name}"
        gives_reasons = name in profiles.with_reasons
        try:
            seconds = _time_one_list(recommenders, name, profiles.last, gives_reasons)
            if gives_reasons and not _has_reasons(recommenders, name, profiles.with_reasons[name]):
                cause = "Its scores do not depend on the person's picks or ratings"
                message = f"{cause}, so {{because}} would be untrue. Give it another note."
                findings.problems.append(InputError(message, file=file, place=place))
        except RecommenderError as error:
            findings.problems.append(error)
            continue
        taken = f"The plug-in `{name}` takes {1000 * seconds:,.0f} ms for a list"
        if seconds > SLOW_SECONDS:
            message = f"{taken}, and everybody else waits meanwhile. Compute what you can ahead."
            findings.warnings.append(InputError(message, file=file, place=place))
        else:
            findings.notes.append(f"{taken}.")
    return findings


def _collect_profiles(procedure: Procedure) -> _ExampleProfiles:
    """Take an example participant through each cell, to its end or until a plug-in fails."""
    profiles = _ExampleProfiles()
    for cell in cells_to_show(procedure):
        for run in example_runs(procedure, procedure.study.plan.languages[0], cell):
            if run.failure:
                profiles.failures.append(run.failure)
                break
            screen, visit = procedure.at(run)
            if screen.recommenders:
                profiles.last = run.profile
            if item_notes.gives_reasons(visit):
                profiles.with_reasons |= dict.fromkeys(screen.recommenders, profiles.last)
    return profiles


def _has_reasons(recommenders: Recommenders, name: str, profile: Profile) -> bool:
    """Return whether the recommender can name a pick or rating as the reason for any item."""
    person = recommenders.for_person(profile, seed=0)
    return any(person.because(name, item) for item in recommenders.inputs.pool)


def _time_one_list(
    recommenders: Recommenders, name: str, profile: Profile, gives_reasons: bool
) -> float:
    """Return the median seconds for a list. A reason takes one more call per pick and rating."""
    times = []
    for seed in range(_TIMED_RUNS):
        start = time.perf_counter()
        person = recommenders.for_person(profile, seed)
        best = person.ranking(name, 1).items[0]
        if gives_reasons:
            person.because(name, best)
        times.append(time.perf_counter() - start)
    return median(times)
