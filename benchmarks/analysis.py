"""Measure the time and memory of `recstudy analyse` with 800 and 8,000 simulated participants.

The baseline is a process that imports the same libraries and reads the same file with pandas. Each
design is then analysed with 800 participants, beside `courses`. The design `diversity` also shows
how memory grows with a mediator.

With `--against FOLDER`, only `courses` is measured, beside another release. That folder holds a
checkout with its own environment in `.venv`.
"""

import argparse
import os
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks.measuring import RECSTUDY, Cost, cost_of, verdict
from recommender_core.analysis.export import read_export
from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.main_tests import main_tests
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.study.folders import design_folders
from recommender_core.tools.simulation.export_file import EXPORT_NAME

SMALL, LARGE = 800, 8000
BASELINE = (
    "import sys, pandas, matplotlib.figure, statsmodels.regression.linear_model; "
    "pandas.read_csv(sys.argv[1], dtype='category')"
)
IMPORTS = "import recommender_core.cli, recommender_core.analysis.report.writing"


def simulate_and_analyse(study: str, size: int, folder: Path) -> tuple[Cost, str]:
    """Simulate and analyse a study, and return the analysis's cost and a text about its time."""
    cost_of(RECSTUDY, "simulate", study, "--participants", size, "--out", folder)
    baseline = cost_of(BASELINE, folder / EXPORT_NAME)
    cost = cost_of(RECSTUDY, "analyse", folder / EXPORT_NAME, "--out", folder / "results")
    seconds = cost.cpu_seconds
    return cost, f"{seconds:.1f} s, {seconds / baseline.cpu_seconds:.1f} × the baseline"


def main_tests_ms(folder: Path, calls: int = 20) -> float:
    """Return the mean CPU milliseconds of the main tests on the export in the folder."""
    export = read_export(folder / EXPORT_NAME)
    start = time.process_time()
    for _ in range(calls):
        main_tests(export)
    return 1000 * (time.process_time() - start) / calls


def designs_beside_courses(scratch: Path, rounds: int = 3) -> None:
    """Compare each design's time of analysis with that of `courses`, by medians over rounds."""
    studies = {name: scratch / "studies" / name for name in design_folders()}
    for name in studies:
        cost_of(RECSTUDY, "new", name, "--from", name, cwd=scratch)
    for name, study in ({"courses": "courses"} | studies).items():
        cost_of(RECSTUDY, "simulate", study, "--participants", SMALL, "--out", scratch / name)
    seconds: dict[str, list[float]] = {name: [] for name in ("courses", *studies)}
    for _, name in product(range(rounds), seconds):
        out = tempfile.mkdtemp(dir=scratch)
        seconds[name].append(cost_of(RECSTUDY, "analyse", scratch / name, "--out", out).cpu_seconds)
    for name in studies:
        design_seconds = median(seconds[name])
        verdict(
            f"{name}: {design_seconds:.1f} s, × courses",
            design_seconds / median(seconds["courses"]),
            at_most=2,
        )


def courses_beside_release(release: Path, scratch: Path, rounds: int) -> bool:
    """Compare the analysis of `courses` with another release's, in alternating rounds.

    Each release analyses its own simulation, so each makes the tests that its study declares.
    """
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    python = release.absolute() / ".venv/bin/python"
    runners = {
        "this": partial(cost_of, RECSTUDY),
        "other": partial(cost_of, RECSTUDY, cwd=release, env=environment, python=python),
    }
    costs: dict[str, list[Cost]] = {name: [] for name in runners}
    for name, run in runners.items():
        run("simulate", "courses", "--participants", SMALL, "--out", scratch / name)
    # The first round compiles the modules and fills the caches, so it does not count.
    for _, (name, run) in product(range(1 + rounds), runners.items()):
        (export,) = (scratch / name).glob("*export*.csv")
        costs[name].append(run("analyse", export, "--out", tempfile.mkdtemp(dir=scratch)))
    met = []
    for clock in ("cpu_seconds", "wall_seconds"):
        this, other = ([getattr(cost, clock) for cost in costs[name][1:]] for name in runners)
        label = f"{clock.replace('_', ' ')}: {median(this):.1f} and {median(other):.1f}, ratio"
        ratio = median(ours / theirs for ours, theirs in zip(this, other, strict=True))
        met.append(verdict(label, ratio, at_most=1))
    return all(met)


def megabytes_of_mediation(folder: Path) -> float:
    """Return the most memory that the test of an indirect effect takes, without the export."""
    sample = Sample(read_export(folder))
    hypothesis = next(each for each in sample.plan.hypotheses if each.through)
    observations = observations_for(sample, hypothesis)
    tracemalloc.start()
    run_test(hypothesis, observations)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth_of_memory(exports: list[Path], out: Path) -> None:
    """Check that memory grows no faster than the number of participants.

    `exports` are the folders of a small and a large simulation of a study with a mediator.
    """
    imports = 1000 * cost_of(IMPORTS).gigabytes
    whole = [
        1000 * cost_of(RECSTUDY, "analyse", export, "--out", out).gigabytes for export in exports
    ]
    # A new process's peak is never below its parent's, so this one must not read the exports.
    with ProcessPoolExecutor(1) as other_process:
        alone = list(other_process.map(megabytes_of_mediation, exports))
    megabytes = {
        "analyse": whole,
        "analyse, less its imports": [peak - imports for peak in whole],
        "the mediation alone": alone,
    }
    for name, (small, large) in megabytes.items():
        label = f"{name}: {small:.1f} and {large:.1f} MB, growth"
        verdict(label, large / small, at_most=LARGE / SMALL)


def memory_with_a_mediator(scratch: Path) -> None:
    """Simulate the design `diversity` at both sizes, and check how its memory grows."""
    cost_of(RECSTUDY, "new", "diversity", "--from", "diversity", cwd=scratch)
    study = scratch / "studies/diversity"
    exports = [scratch / "small", scratch / "large"]
    for size, folder in zip((SMALL, LARGE), exports, strict=True):
        cost_of(RECSTUDY, "simulate", study, "--participants", size, "--out", folder)
    growth_of_memory(exports, scratch / "results")


def main() -> None:
    """Print the figures for the mediator, the two bundled studies and the designs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if options.against:
        print(f"SIMULATED exports of courses with {SMALL} people; this release, and the other")
        with tempfile.TemporaryDirectory() as scratch:
            sys.exit(not courses_beside_release(options.against, Path(scratch), options.rounds))
    print("SIMULATED exports; CPU time")
    with tempfile.TemporaryDirectory() as scratch:
        memory_with_a_mediator(Path(scratch))
    for study in ("courses", "jokes"):
        with tempfile.TemporaryDirectory() as scratch:
            small, text = simulate_and_analyse(study, SMALL, Path(scratch, "small"))
            print(f"{study}, {SMALL}: {text} (target: about 10 s); {small.gigabytes:.2f} GB")
            large, text = simulate_and_analyse(study, LARGE, Path(scratch, "large"))
            growth = large.cpu_seconds / small.cpu_seconds
            print(
                f"{study}, {LARGE}: {text}, {growth:.1f} × {SMALL}'s "
                f"(target: at most 10); {large.gigabytes:.2f} GB (target: under 1)"
            )
            milliseconds = main_tests_ms(Path(scratch, "small"))
            print(f"{study}, main tests of {SMALL}: {milliseconds:.0f} ms (target: under 100)")
    with tempfile.TemporaryDirectory() as scratch:
        designs_beside_courses(Path(scratch))


if __name__ == "__main__":
    main()
