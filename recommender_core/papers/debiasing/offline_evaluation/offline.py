"""The offline evaluation of Krause et al. (2025), section 4.2, over repeated splits."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from recommender_core.models.choice.model import Floats
from recommender_core.papers.debiasing.offline_evaluation.repetition import Outcome, Repetition
from recommender_core.papers.debiasing.offline_evaluation.setup import BASELINES, EvaluationSetup


class Evaluation(NamedTuple):
    figures: pd.DataFrame
    """One row per repetition; the columns are (method, metric)."""
    shifts: dict[str, Floats]
    """By method, the mean over the repetitions: groups by the pool's items."""

    def rows(self) -> Iterator[tuple[int, str, str, float]]:
        """Those of metrics.csv."""
        for number, values in enumerate(self.figures.to_numpy().tolist(), start=1):
            for (method, metric), value in zip(self.figures.columns, values, strict=True):
                yield number, method, metric, round(value, 6)


def outcomes(
    protocol: EvaluationSetup, repetitions: int, seed: int, jobs: int = 1
) -> Iterator[Outcome]:
    """Each repetition has its own random stream, so the number of jobs changes no result."""
    protocol.check()
    tasks = (delayed(_outcome)(protocol, seed, number) for number in range(repetitions))
    return Parallel(min(jobs, repetitions), return_as="generator")(tasks)


def _outcome(protocol: EvaluationSetup, seed: int, number: int) -> Outcome:
    return Repetition(protocol, seed, number).run()


def gather(protocol: EvaluationSetup, results: Iterable[Outcome]) -> Evaluation:
    rows, shifts = [], dict[str, Floats]()
    for outcome in results:
        rows.append(outcome.figures)
        for method, shift in outcome.shifts.items():
            shifts[method] = shifts.get(method, np.zeros_like(shift)) + shift
    methods = [*BASELINES, *protocol.methods]
    columns = sorted(rows[0], key=lambda column: (methods.index(column[0]), column[1]))
    values = [[row[column] for column in columns] for row in rows]
    figures = pd.DataFrame(values, columns=pd.MultiIndex.from_tuples(columns))
    return Evaluation(figures, {method: total / len(rows) for method, total in shifts.items()})


def evaluate(protocol: EvaluationSetup, repetitions: int, seed: int = 0) -> Evaluation:
    return gather(protocol, outcomes(protocol, repetitions, seed))
