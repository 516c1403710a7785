"""How long power curves take, how often tests reject with no effect, and whether `power` agrees
with `simulate`. Name parts to run only those: speed, null, agreement.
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
from recommender_core.tools.simulation.scenario_file import load_scenario
from recommender_core.tools.simulation.session import Session

ROOT = Path(__file__).parent.parent
FIRST_RELEASE = "fed0ec6"
THREE_ARMS = "popularity"
NULL_SIZES = {"courses": 400, "jokes": 287, THREE_ARMS: 200}
COMPARED_SIZES = {"jokes": 35, THREE_ARMS: 100}
NULL_STUDIES, FULL_STUDIES, DRAWN_STUDIES = 400, 200, 1000


def folder_of(name: str, scratch: Path) -> Path:
    if name != THREE_ARMS:
        return bundled_project() / "studies" / name
    if not (folder := scratch / "studies" / name).exists():
        cost_of(RECSTUDY, "new", name, "--from", name, cwd=scratch)
    return folder


def speed(scratch: Path) -> bool:
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / "release", filter="data")

    def power(code: Path, study: object, *options: object) -> float:
        """The CPU seconds of the code in this folder."""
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
    met = [
        verdict(f"{n}, × that", power(ROOT, *run) / baseline, at_most=1) for n, run in runs.items()
    ]
    print(f"Today's `power courses`, × that: {power(ROOT, 'courses') / baseline:.2f}")
    return all(met)


def null(scratch: Path) -> bool:
    met = []
    for name, size in NULL_SIZES.items():
        study = load_study(folder_of(name, scratch))
        assumed = load_scenario(study, no_effects=True)
        trials = run_trials(study, assumed, [size], NULL_STUDIES, 0, 1)
        rejected = trials.p[:, 0] < 0.05
        if study.plan.hypotheses:  # With no effect, an equivalence is true.
            false = [h.expect != "equivalent" for h in study.plan.hypotheses]
            rate = rejected[:, : len(false)][:, false].any(axis=1).mean()
            met.append(
                verdict(f"{name}: studies with a false hypothesis upheld", rate, at_most=0.07)
            )
        else:
            rates = rejected.mean(axis=0)
            label = f"{name}: rejections (single tests {rates.min():.1%} to {rates.max():.1%})"
            met.append(verdict(label, rates.mean(), at_most=0.065))
    return all(met)


def in_full(study: Study, size: int, seed: int) -> list[float]:
    sample = Sample(export_of(study, Session(study, load_scenario(study), seed).run(size)))
    declared = [result.p_holm for result in hypothesis_results(sample)]
    return [*declared, *p_values_of_papers(sample, PAPERS).values()]


def agreement(scratch: Path) -> bool:
    met = []
    for name, size in COMPARED_SIZES.items():
        study = load_study(folder_of(name, scratch))
        full = (np.array([in_full(study, size, seed) for seed in range(FULL_STUDIES)]) < 0.05).mean(
            0
        )
        trials = run_trials(study, load_scenario(study), [size], DRAWN_STUDIES, 0, 1)
        drawn = (trials.p[:, 0] < 0.05).mean(axis=0)
        pooled = np.average([full, drawn], axis=0, weights=[FULL_STUDIES, DRAWN_STUDIES])
        errors = np.sqrt(pooled * (1 - pooled) * (1 / FULL_STUDIES + 1 / DRAWN_STUDIES))
        label = f"{name}: power {drawn.mean():.1%}, in full {full.mean():.1%}; largest gap in SEs"
        met.append(verdict(label, np.max(abs(full - drawn) / errors.clip(1e-9)), at_most=3))
    return all(met)


def main() -> None:
    parts = {part.__name__: part for part in (speed, null, agreement)}
    with tempfile.TemporaryDirectory() as scratch:
        met = [parts[name](Path(scratch)) for name in sys.argv[1:] or parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
