"""Running a study's plug-ins on example participants, before real ones wait for them."""

import time
from statistics import median
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.screens.recommendations import notes
from recommender_core.models.recommenders import Profile, RecommenderError, Recommenders
from recommender_core.models.recommenders.plugin_files import is_plugin
from recommender_core.study import Study
from recommender_core.tools.preview.stand_in import with_stand_in_models
from recommender_core.tools.preview.walking import cells_to_walk, walk

SLOW_SECONDS = 0.1
"""About three times what the server spends on a page of its own."""
_TIMED_RUNS = 3


class PluginFindings(NamedTuple):
    problems: list[InputError]
    warnings: list[InputError]
    notes: list[str]


def try_plugins(study: Study) -> PluginFindings:
    """An example participant goes through every cell, and each plug-in is timed on one."""
    trial = PluginFindings([], [], [])
    names = [name for name, spec in study.plan.recommenders.items() if is_plugin(spec.type)]
    if not names:
        return trial
    study = with_stand_in_models(study) if study.mode == PILOT else study
    assert study.recommender is not None
    procedure = Procedure(study, EXPERIMENT)
    profile, failures = Profile(), {}
    explained: dict[str, Profile] = {}
    for cell in cells_to_walk(procedure):
        for run in walk(procedure, study.plan.languages[0], cell):
            if run.failure:
                failures[run.failure] = InputError(run.failure)
                break
            screen, turn = procedure.at(run)
            if screen.recommenders:
                profile = run.profile
            if notes.gives_reasons(turn):
                explained |= dict.fromkeys(screen.recommenders, profile)
    trial.problems.extend(failures.values())
    for name in () if failures else names:
        file, place = study.folder / "study.toml", f"recommenders.{name}"
        try:
            seconds = _seconds(study.recommender, name, profile, name in explained)
            if name in explained and not _has_reasons(study.recommender, name, explained[name]):
                cause = "Its scores do not depend on the person's picks or ratings"
                message = f"{cause}, so {{because}} would be untrue. Give it another note."
                trial.problems.append(InputError(message, file=file, place=place))
        except RecommenderError as error:
            trial.problems.append(error)
            continue
        taken = f"The plug-in `{name}` takes {1000 * seconds:,.0f} ms for a list"
        if seconds > SLOW_SECONDS:
            message = f"{taken}, and everybody else waits meanwhile. Compute what you can ahead."
            trial.warnings.append(InputError(message, file=file, place=place))
        else:
            trial.notes.append(f"{taken}.")
    return trial


def _has_reasons(recommenders: Recommenders, name: str, profile: Profile) -> bool:
    person = recommenders.for_person(profile, seed=0)
    return any(person.because(name, item) for item in recommenders.resources.pool)


def _seconds(recommenders: Recommenders, name: str, profile: Profile, explained: bool) -> float:
    """A reason takes one more call for each pick and rating."""
    times = []
    for seed in range(_TIMED_RUNS):
        start = time.perf_counter()
        person = recommenders.for_person(profile, seed)
        best = person.ranking(name, 1).items[0]
        if explained:
            person.because(name, best)
        times.append(time.perf_counter() - start)
    return median(times)
