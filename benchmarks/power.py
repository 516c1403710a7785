"""Measure the speed of `power`, its rate of false positives, and its agreement with `simulate`.

Name parts as arguments to run only those: speed, null, agreement.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import RECSTUDY, cost_of, verdict
from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.paper import p_values_of_papers
from recommender_core.analysis.sample import Sample
from recommender_core.files.project import bundled_project
from recommender_core.papers.debiasing.simulated import SAMPLE_SIZES
from recommender_core.papers.registry import PAPERS
from recommender_core.study import Study, load_study
from recommender_core.tools.power.trials import run_trials
from recommender_core.tools.simulation.export_file import export_of
from recommender_core.tools.simulation.scenario import Scenario
from recommender_core.tools.simulation.scenario_file import load_scenario
from recommender_core.tools.simulation.session import Session

ROOT = Path(__file__).parent.parent
FIRST_RELEASE = "fed0ec6"
THREE_ARMS = "popularity"
NULL_SIZES = {"courses": 400, "jokes": 287, THREE_ARMS: 200}
COMPARED_SIZES = {"jokes": 35, THREE_ARMS: 100}
NULL_STUDIES, FULL_STUDIES, DRAWN_STUDIES = 400, 200, 1000


def folder_of(name: str, scratch: Path) -> Path:
    """Return the folder of a bundled study, or create the study of three arms in `scratch`."""
    if name != THREE_ARMS:
        return bundled_project() / "studies" / name
    folder = scratch / "studies" / name
    if not folder.exists():
        cost_of(RECSTUDY, "new", name, "--from", name, cwd=scratch)
    return folder


def speed(scratch: Path) -> bool:
    """Return whether three arms take no longer than `power courses` at the baseline commit."""
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / "release", filter="data")

    def power(code: Path, study: object, *options: object) -> float:
        """Return the CPU seconds of `recstudy power` as the code in the folder `code` runs it."""
        command = ("power", study, "--jobs", 1, "--out", tempfile.mkdtemp(dir=scratch), *options)
        env = os.environ | {"PYTHONPATH": str(code)}
        return cost_of(RECSTUDY, *command, cwd=code, env=env).cpu_seconds

    baseline = power(scratch / "release", "courses")
    print(f"The first release's `power courses`: {baseline:.0f} CPU s", flush=True)
    three_arms = folder_of(THREE_ARMS, scratch)
    sizes = ",".join(map(str, SAMPLE_SIZES))
    runs = {
        "Three arms and three hypotheses": (three_arms,),
        "The same at the sizes of courses": (three_arms, "--sizes", sizes),
    }
    met = []
    for name, arguments in runs.items():
        met.append(verdict(f"{name}, × that", power(ROOT, *arguments) / baseline, at_most=1))
    print(f"Today's `power courses`, × that: {power(ROOT, 'courses') / baseline:.2f}")
    return all(met)


def null(scratch: Path) -> bool:
    """Return whether the tests reject rarely enough in studies without any effect."""
    met = []
    for name, size in NULL_SIZES.items():
        study = load_study(folder_of(name, scratch))
        assumed = load_scenario(study, no_effects=True)
        trials = run_trials(study, assumed, [size], NULL_STUDIES, 0, 1)
        rejected = trials.p[:, 0] < 0.05
        # With no effect, an equivalence is true.
        is_false = [hypothesis.expect != "equivalent" for hypothesis in study.plan.hypotheses]
        upheld = rejected[:, : len(is_false)]
        rate = upheld[:, is_false].any(axis=1).mean()
        met.append(verdict(f"{name}: studies with a false hypothesis upheld", rate, at_most=0.07))
    return all(met)


def as_simulated(study: Study) -> Scenario:
    """Return the default scenario, without the effects that only `power` can set."""
    return load_scenario(study).model_copy(update={"power_for": {}})


def p_values_of_full_study(study: Study, size: int, seed: int) -> list[float]:
    """Simulate a whole study page by page, and return the p-values of its tests."""
    sample = Sample(export_of(study, Session(study, as_simulated(study), seed).run(size)))
    declared = [result.p_holm for result in hypothesis_results(sample)]
    return [*declared, *p_values_of_papers(sample, PAPERS).values()]


def agreement(scratch: Path) -> bool:
    """Return whether `power` finds the same power as whole simulated studies do."""
    met = []
    for name, size in COMPARED_SIZES.items():
        study = load_study(folder_of(name, scratch))
        p_values = [p_values_of_full_study(study, size, seed) for seed in range(FULL_STUDIES)]
        full = (np.array(p_values) < 0.05).mean(axis=0)
        trials = run_trials(study, as_simulated(study), [size], DRAWN_STUDIES, 0, 1)
        drawn = (trials.p[:, 0] < 0.05).mean(axis=0)
        pooled = np.average([full, drawn], axis=0, weights=[FULL_STUDIES, DRAWN_STUDIES])
        errors = np.sqrt(pooled * (1 - pooled) * (1 / FULL_STUDIES + 1 / DRAWN_STUDIES))
        label = f"{name}: power {drawn.mean():.1%}, in full {full.mean():.1%}; largest gap in SEs"
        met.append(verdict(label, np.max(abs(full - drawn) / errors.clip(1e-9)), at_most=3))
    return all(met)


def main() -> None:
    """Run the parts that the arguments name, or all, and fail if a target is missed."""
    parts = {part.__name__: part for part in (speed, null, agreement)}
    with tempfile.TemporaryDirectory() as scratch:
        met = [parts[name](Path(scratch)) for name in sys.argv[1:] or parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
