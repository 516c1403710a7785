"""Running the report's tests on many simulated studies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from recommender_core.analysis.main_tests import p_values
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import hypotheses as inference
from recommender_core.errors import InputError
from recommender_core.experiment.records import PILOT
from recommender_core.files.reports.progress import with_progress
from recommender_core.study import Study, load_study
from recommender_core.tools.power.drawn_study import DrawnStudy
from recommender_core.tools.power.walk import Walk, people_to_walk, walk
from recommender_core.tools.simulation.export_file import export_of
from recommender_core.tools.simulation.occasions import Floats
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.scenario import Scenario

_REPETITIONS_PER_TASK = 5
_FEWEST_DRAWS, _DRAWS_OF_THE_REPORT = 399, 4999


@dataclass(frozen=True, eq=False)
class Trials:
    sizes: tuple[int, ...]
    tests: tuple[str, ...]
    p: Floats
    """By repetition, size and test; NaN where the test could not be estimated. A hypothesis's
    has Holm's correction."""
    included: Floats
    """By repetition and size."""


def _nobody(study: Study) -> Sample:
    return Sample(export_of(study, []))


def require_tests(study: Study) -> None:
    if study.mode == PILOT:
        raise InputError(
            "Without this model the study is a pilot, which has no tests. Train it first. For a "
            "stand-in, train it on the export of `recstudy simulate`.",
            file=study.folder / study.models.file_of(study.models.missing[0]),
        )
    if not study.plan.hypotheses and not p_values(_nobody(study)):
        raise InputError(
            "The study has no main test. Declare [[hypotheses]], each with a `smallest_effect`. "
            "The papers' own tests need `outcomes` under [analysis] and a factor with two levels, "
            "or high and low anchors.",
            file=study.folder / "study.toml",
        )


def run_trials(
    study: Study,
    scenario: Scenario,
    sizes: Sequence[int],
    repetitions: int,
    seed: int,
    jobs: int,
    alpha: float = 0.05,
    walked: Walk | None = None,
) -> Trials:
    """The result depends on the seed, and not on the number of jobs."""
    walked = walked or walk(study, scenario, people_to_walk(study, repetitions * max(sizes)), seed)
    streams = np.random.SeedSequence(seed).spawn(repetitions)
    source, step = (study.folder.resolve(), study.version), _REPETITIONS_PER_TASK
    work = (
        delayed(_repetitions)(source, scenario, walked, sizes, alpha, streams[n : n + step])
        for n in range(0, repetitions, step)
    )
    studies = (one for task in Parallel(jobs, return_as="generator")(work) for one in task)
    found, included = zip(
        *with_progress(studies, repetitions * len(sizes), "Simulated studies"), strict=True
    )
    p, shape = pd.DataFrame(list(found)), (repetitions, len(sizes))
    by_test = p.to_numpy(float).reshape(*shape, p.shape[1])
    return Trials(tuple(sizes), tuple(p.columns), by_test, np.reshape(included, shape))


def results_of(study: Study, drawn: DrawnStudy, size: int, alpha: float) -> list[inference.Result]:
    """As the report's, with no more bootstrap draws than the corrected level needs."""
    hypotheses = study.plan.hypotheses
    draws = min(max(math.ceil(10 * len(hypotheses) / alpha), _FEWEST_DRAWS), _DRAWS_OF_THE_REPORT)
    return inference.holm(
        [
            inference.test(h, drawn.observations(h, size), alpha=alpha, draws=draws, details=False)
            for h in hypotheses
        ]
    )


@lru_cache(maxsize=1)
def _reloaded(folder: Path, version: str) -> tuple[Study, Sample | None]:
    """Compiled templates cannot be sent to another process, so each one reads the folder.

    The sample is there if the study has any of the papers' own tests.
    """
    study = load_study(folder)
    if study.version != version:
        raise InputError("The study changed while power was computed. Start again.", file=folder)
    nobody = _nobody(study)
    return study, nobody if p_values(nobody) else None


def _repetitions(
    source: tuple[Path, str],
    scenario: Scenario,
    walked: Walk,
    sizes: Sequence[int],
    alpha: float,
    streams: Sequence[np.random.SeedSequence],
) -> list[tuple[dict[str, float], int]]:
    """For each stream, one study, tested each time that another size has arrived.

    So the studies of one size are independent of each other.
    """
    study, nobody = _reloaded(*source)
    population, found = Population(study, scenario), []
    for stream in streams:
        drawn = DrawnStudy(population, walked, max(sizes), np.random.default_rng(stream))
        for size in sizes:
            p = {result.name: result.p_holm for result in results_of(study, drawn, size, alpha)}
            if nobody:
                p |= p_values(*drawn.for_the_papers(nobody, size))
            found.append((p, drawn.included(size)))
    return found
