"""Read the benchmarks' data sets, measure time and memory, and print figures beside targets."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from recommender_core.files.catalogue import Catalogue, read_catalogue
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.tools.training.reading import read_choice_data
from tests.support.data_sets import DATA, MISSING

RECSTUDY = "from recommender_core.cli import main; main()"


class Cost(NamedTuple):
    """A Cost holds the time and the peak memory of one process."""

    cpu_seconds: float
    wall_seconds: float
    gigabytes: float


def read_data_set(name: str) -> tuple[ChoiceData, Catalogue]:
    """Return the choices and the catalogue of a data set, or stop if it is missing."""
    folder = DATA / name
    if not folder.is_dir():
        raise SystemExit(f"This benchmark {MISSING}.")
    catalogue = read_catalogue(folder / "items.csv")
    users = folder / "users.csv"
    data = read_choice_data(
        folder / "choices.csv",
        catalogue.ids,
        users if users.exists() else None,
        folder / "rankings.csv",
    )
    return data, catalogue


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def peak_gigabytes(usage: resource.struct_rusage) -> float:
    """Return the peak memory in gigabytes. macOS counts it in bytes, and Linux in kibibytes."""
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def cost_of(
    code: str,
    *arguments: object,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    quiet: bool = True,
    python: str | Path = sys.executable,
) -> Cost:
    """Run the code in a fresh Python process, and return the cost, including its start.

    If `quiet` is true, the process's output is shown only when it fails.
    """
    command = [str(python), "-c", code, *map(str, arguments)]
    started = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        output = log if quiet else None
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{log.read().decode()}Failed: {arguments}")
    wall_seconds = time.perf_counter() - started
    return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, peak_gigabytes(usage))


def verdict(name: str, figure: float, *, at_least: float = -1e9, at_most: float = 1e9) -> bool:
    """Print a figure beside its target, and return whether the target is met."""
    met = at_least <= figure <= at_most
    target = f"at least {at_least:g}" if at_least > -1e9 else f"at most {at_most:g}"
    print(f"{name:<68}{figure:>9.4g}  {target:<16}{'met' if met else 'MISSED'}", flush=True)
    return met
