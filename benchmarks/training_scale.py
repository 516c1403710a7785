"""Measure how reading, training and evaluating grow in time and memory with more choices.

The choices are simulated. Arguments give the numbers of items, by default 100 and 5000.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.measuring import cpu_seconds, peak_gigabytes, verdict
from recommender_core.files.catalogue import POOLS, Catalogue, Item
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting import logit
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.papers.debiasing.offline_evaluation.comparison import compare_methods_offline
from recommender_core.papers.debiasing.offline_evaluation.setup import (
    BIASED,
    EvaluationSetup,
    set_up_evaluation,
)
from recommender_core.tools.training.reading import read_choice_data

USERS, SETS, OPTIONS, TASTES = 284, 40, 4, 4
RUNS = {1: 21, 10: 3, 100: 1}
"""For each multiple of the number of users, training is timed so many times."""


def write_choices(folder: Path, users: int, items: int) -> None:
    """Write simulated choices and users. Even items form one pool, and odd items the other."""
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(users), SETS)
    number = np.tile(np.arange(SETS), users)
    # Each option comes from its own stretch of the pool, so that no set holds an item twice.
    stretch = items // 2 // OPTIONS
    places = rng.integers(stretch, size=(len(user), OPTIONS)) + stretch * np.arange(OPTIONS)
    options = 2 * places + number[:, None] % 2
    tastes = rng.normal(0, 0.8, (users, TASTES))
    traits = rng.normal(0, 0.8, (items, TASTES))
    tastes[::4, 0] += 1
    utilities = np.einsum("sk,sok->so", tastes[user], traits[options])
    utilities += rng.gumbel(size=options.shape)
    chosen = utilities == utilities.max(axis=1, keepdims=True)
    columns = {"user": user.repeat(OPTIONS), "choice_set": number.repeat(OPTIONS)}
    columns |= {"item": options.ravel(), "chosen": chosen.ravel().astype(int)}
    pd.DataFrame(columns).to_csv(folder / "choices.csv", index=False)
    groups = np.where(np.arange(users) % 4, "a", "b")
    pd.DataFrame({"group": groups}).to_csv(folder / "users.csv", index_label="user")


class Measured(NamedTuple):
    """A Measured holds the figures of one size of data, with the times in CPU seconds."""

    reading: float
    training: float
    split: float
    gigabytes: float
    ndcg: float


def _read(folder: Path, items: int) -> tuple[ChoiceData, Catalogue]:
    catalogue = Catalogue([Item(str(n), {}, pool=POOLS[n % 2]) for n in range(items)])
    return read_choice_data(folder / "choices.csv", catalogue.ids, folder / "users.csv"), catalogue


def measure(folder: Path, items: int, runs: int) -> Measured:
    """Read, train and evaluate the choices in the folder. Training is timed `runs` times."""
    started = time.process_time()
    data, catalogue = _read(folder, items)
    reading = time.process_time() - started
    train = partial(train_choice_model, data, TrainingSettings())
    training = median(cpu_seconds(train) for _ in range(runs))
    started = time.process_time()
    ndcg = _ndcg_of_newcomers(data, catalogue)
    split = time.process_time() - started
    gigabytes = peak_gigabytes(resource.getrusage(resource.RUSAGE_SELF))
    return Measured(reading, training, split, gigabytes, ndcg)


def _ndcg_of_newcomers(data: ChoiceData, catalogue: Catalogue) -> float:
    # `parity` is left out, because it trains on a sample and so does not grow with the choices.
    with patch.object(EvaluationSetup, "parity_rows", {}):
        figures = compare_methods_offline(set_up_evaluation(data, catalogue), 1).figures
    return float(figures[BIASED, "ndcg_fold_in"].mean())


def ndcg_with_all_steps(folder: Path, items: int) -> float:
    """Return the nDCG of a fit that does not stop early on large data."""
    with patch.object(logit, "_ROUNDS_FOR_MANY", logit._MAX_ROUNDS):
        return _ndcg_of_newcomers(*_read(folder, items))


def grow(items: int) -> list[bool]:
    """Print the figures for 1, 10 and 100 times the choices, and return each target's verdict."""
    print(f"\n{items:,} items\n   choices   read s  train s  split s  peak GB     nDCG")
    found = {}
    for factor, runs in RUNS.items():
        fresh_process = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
        with tempfile.TemporaryDirectory() as name, fresh_process:
            fresh_process.apply(write_choices, (Path(name), USERS * factor, items))
            found[factor] = fresh_process.apply(measure, (Path(name), items, runs))
            cells = "".join(f"{value:9.3f}" for value in found[factor])
            print(f"{USERS * factor * SETS:>10,}{cells}", flush=True)
            if factor == 100:
                lost = (
                    fresh_process.apply(ndcg_with_all_steps, (Path(name), items)) - found[100].ndcg
                )
    growth = found[100].training / found[1].training / 100
    return [
        verdict("Training time per choice, 100 times the choices / 1 time", growth, at_most=1.5),
        verdict("nDCG lost by stopping early, at 100 times the choices", lost, at_most=0.001),
        verdict("Peak memory in GB", found[100].gigabytes, at_most=2),
    ]


if __name__ == "__main__":
    verdicts = []
    for item_count in sys.argv[1:] or ["100", "5000"]:
        verdicts += grow(int(item_count))
    sys.exit(not all(verdicts))
