"""Run the report's tests on many simulated studies."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from recommender_core.analysis.statistics.hypotheses.result import Result, with_holm_correction
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.errors import InputError
from recommender_core.experiment.records import PILOT
from recommender_core.files.arrays import Floats
from recommender_core.files.reports.progress import with_progress
from recommender_core.models.plugins.budget import CallBudget
from recommender_core.study import Study, load_study
from recommender_core.tools.power.paper_tests import PaperTests
from recommender_core.tools.power.simulated_study import SimulatedStudy
from recommender_core.tools.power.templates import (
    Templates,
    collect_templates,
    count_template_people,
)
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.scenario import Scenario

_REPETITIONS_PER_TASK = 5
_SETTLED = 1e-5
"""A hypothesis whose p is below this share of α is not tested again as more people arrive. It
would stay significant, and large studies take most of the time."""
_FEWEST_BOOTSTRAP_DRAWS = 399
_BOOTSTRAP_DRAWS_OF_THE_REPORT = 4999

Family = Literal["hypotheses", "papers"]
"""A study's tests are its declared hypotheses, and the papers' own tests."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Trials hold the p-values of many simulated studies, each tested at several sizes."""

    sizes: tuple[int, ...]
    tests: tuple[str, ...]
    p: Floats
    """The p-values by repetition, size and test, with NaN where a test could not be estimated.
    Those of the hypotheses have Holm's correction."""
    included: Floats
    """How many people were included, by repetition and size."""
    finished: Floats
    """The same for the people who finished, before any exclusion."""


class _Trial(NamedTuple):
    """A _Trial is one simulated study, tested at one size."""

    p: dict[str, float]
    included: int
    finished: int


def families_of(study: Study) -> list[Family]:
    """Return the families in which the study has tests, or raise an error if it has none."""
    if study.mode == PILOT:
        raise InputError(
            "Without this model the study is a pilot, which has no tests. Train it first. For a "
            "stand-in, train it on the export of `recstudy simulate`.",
            file=study.folder / study.models.file_of(study.models.missing[0]),
        )
    families: list[Family] = ["hypotheses"] if study.plan.hypotheses else []
    if PaperTests(study).names:
        families.append("papers")
    if not families:
        raise InputError(
            "The study has no main test. Declare [[hypotheses]], each with a `smallest_effect`. "
            "The papers' own tests need `outcomes` under [analysis] and a factor with two levels, "
            "or high and low anchors.",
            file=study.folder / "study.toml",
        )
    return families


def run_trials(
    study: Study,
    scenario: Scenario,
    sizes: Sequence[int],
    repetitions: int,
    seed: int,
    jobs: int,
    alpha: float = 0.05,
    templates: Templates | None = None,
    families: Collection[Family] = ("hypotheses", "papers"),
) -> Trials:
    """Simulate so many studies in `jobs` processes, and test each at every size.

    The sizes must rise. The result depends on the seed, and not on the number of jobs.
    """
    if templates is None:
        people = count_template_people(study, repetitions * max(sizes))
        templates = collect_templates(study, scenario, people, seed)
    seeds = np.random.SeedSequence(seed).spawn(repetitions)
    shared = (study.folder.resolve(), study.version, scenario, templates, sizes, alpha, families)
    tasks = [
        delayed(_run_repetitions)(*shared, seeds[start : start + _REPETITIONS_PER_TASK])
        for start in range(0, repetitions, _REPETITIONS_PER_TASK)
    ]
    finishing = itertools.chain.from_iterable(Parallel(jobs, return_as="generator")(tasks))
    trials = list(with_progress(finishing, repetitions * len(sizes), "Simulated studies"))
    p = pd.DataFrame([trial.p for trial in trials])
    shape = (repetitions, len(sizes))
    return Trials(
        sizes=tuple(sizes),
        tests=tuple(p.columns),
        p=p.to_numpy(float).reshape(*shape, len(p.columns)),
        included=np.reshape([trial.included for trial in trials], shape),
        finished=np.reshape([trial.finished for trial in trials], shape),
    )


def results_at_size(
    study: Study, simulated: SimulatedStudy, size: int, alpha: float, earlier: Sequence[Result] = ()
) -> list[Result]:
    """Test the hypotheses as the report does, with no more bootstrap draws than α needs.

    `earlier` has the results of the same simulated study at a smaller size.
    """
    hypotheses = study.plan.hypotheses
    draws = math.ceil(10 * len(hypotheses) / alpha)
    draws = min(max(draws, _FEWEST_BOOTSTRAP_DRAWS), _BOOTSTRAP_DRAWS_OF_THE_REPORT)
    results = {result.name: result for result in earlier if result.p < _SETTLED * alpha}
    for hypothesis in hypotheses:
        if hypothesis.name not in results:
            observations = simulated.observations(hypothesis, size)
            result = run_test(hypothesis, observations, alpha=alpha, draws=draws, details=False)
            results[hypothesis.name] = result
    return with_holm_correction([results[hypothesis.name] for hypothesis in hypotheses])


def _run_repetitions(
    folder: Path,
    version: str,
    scenario: Scenario,
    templates: Templates,
    sizes: Sequence[int],
    alpha: float,
    families: Collection[Family],
    seeds: Sequence[np.random.SeedSequence],
) -> list[_Trial]:
    """Simulate one study for each seed, and test it each time that another size has arrived.

    So the studies of one size are independent of each other.
    """
    study, paper_tests = _load_in_this_process(folder, version)
    population = Population(study, scenario)
    trials = []
    for seed in seeds:
        simulated = SimulatedStudy(population, templates, max(sizes), np.random.default_rng(seed))
        by_size: list[dict[str, float]] = [{} for _ in sizes]
        if "papers" in families:
            by_size = paper_tests.p_values(simulated, sizes)
        results: list[Result] = []
        for size, of_papers in zip(sizes, by_size, strict=True):
            if "hypotheses" in families:
                results = results_at_size(study, simulated, size, alpha, results)
            of_hypotheses = {result.name: result.p_holm for result in results}
            counts = simulated.count_included(size), simulated.count_finished(size)
            trials.append(_Trial(of_hypotheses | of_papers, *counts))
    return trials


@lru_cache(maxsize=1)
def _load_in_this_process(folder: Path, version: str) -> tuple[Study, PaperTests]:
    """Read the study's folder again, since its compiled pages cannot be sent to a process."""
    with CallBudget("stand-in"):  # Nobody meets a screen here, so no plug-in is needed.
        study = load_study(folder)
    if study.version != version:
        raise InputError("The study changed while power was computed. Start again.", file=folder)
    return study, PaperTests(study)
