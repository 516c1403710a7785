"""Time one participant's fold-in and ranking under both models, beside scipy's optimiser."""

import sys
from statistics import median

import numpy as np
from scipy.optimize import minimize

from benchmarks.measuring import cpu_seconds, verdict
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION, read_catalogue
from recommender_core.files.project import bundled_project
from recommender_core.models.choice.model import ChoiceModel, Factors, Floats
from recommender_core.models.recommenders.shared_inputs import SharedInputs
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import specs_of

PEOPLE, SETS, OPTIONS = 200, 10, 4


def general_optimiser(factors: Factors, options: np.ndarray) -> None:
    """Fold in someone who picks each first option, by BFGS with the exact gradient."""
    vectors = factors.vectors[options]
    penalty = factors.fold_in_penalty

    def loss(embedding: Floats) -> tuple[float, Floats]:
        utilities = vectors @ embedding + factors.intercepts[options]
        totals = np.logaddexp.reduce(utilities, axis=1)
        errors = np.exp(utilities - totals[:, None]) - np.eye(OPTIONS)[0]
        value = (totals - utilities[:, 0]).sum() + penalty / 2 * embedding @ embedding
        return value, np.tensordot(errors, vectors) + penalty * embedding

    minimize(loss, np.zeros(vectors.shape[-1]), jac=True)


def main() -> bool:
    """Print both times per participant, and return whether ours meets its target."""
    folder = bundled_project() / "studies" / "courses"
    rng = np.random.default_rng(0)
    model = ChoiceModel.load(folder / "model.npz")
    catalogue = read_catalogue(folder / "items.csv")
    pool = catalogue.pool(RECOMMENDATION)
    specs = specs_of(biased={"type": "logit"}, debiased={"type": "logit", "debias": {}})
    recommender = Recommenders(specs, SharedInputs(catalogue, pool, folder, model))
    people = [
        rng.choice(catalogue.pool(ELICITATION), (SETS, OPTIONS), replace=False).tolist()
        for _ in range(PEOPLE)
    ]

    def ours() -> None:
        for sets in people:
            recommender.inputs.recent_solutions.clear()
            recommender.recommend(sets, [shown[0] for shown in sets], model.groups[0])

    def baseline() -> None:
        for sets in people:
            for factors in (model.base, model.deconfounded):
                general_optimiser(factors, np.array([model.rows(shown) for shown in sets]))

    our_times, general_times = [], []
    for _ in range(5):
        our_times.append(1000 * cpu_seconds(ours) / PEOPLE)
        general_times.append(1000 * cpu_seconds(baseline) / PEOPLE)
    our_ms, general_ms = median(our_times), median(general_times)
    print(f"scipy's BFGS takes {general_ms:.2f} ms, {general_ms / our_ms:.1f} times as long")
    return verdict("CPU milliseconds per participant", our_ms, at_most=1)


if __name__ == "__main__":
    sys.exit(not main())
