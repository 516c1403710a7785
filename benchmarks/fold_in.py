"""One participant's fold-in and ranking under both models, beside scipy's optimiser."""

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
    """BFGS with the exact gradient, for someone who picks each first option."""
    vectors, penalty = factors.vectors[options], factors.fold_in_penalty

    def loss(embedding: Floats) -> tuple[float, Floats]:
        utilities = vectors @ embedding + factors.intercepts[options]
        totals = np.logaddexp.reduce(utilities, axis=1)
        errors = np.exp(utilities - totals[:, None]) - np.eye(OPTIONS)[0]
        value = (totals - utilities[:, 0]).sum() + penalty / 2 * embedding @ embedding
        return value, np.tensordot(errors, vectors) + penalty * embedding

    minimize(loss, np.zeros(vectors.shape[-1]), jac=True)


def main() -> bool:
    folder, rng = bundled_project() / "studies" / "courses", np.random.default_rng(0)
    model, catalogue = ChoiceModel.load(folder / "model.npz"), read_catalogue(folder / "items.csv")
    pool = catalogue.pool(RECOMMENDATION)
    specs = specs_of(biased={"type": "logit"}, debiased={"type": "logit", "debias": {}})
    recommender = Recommenders(specs, SharedInputs(catalogue, pool, folder, model))
    people = [
        rng.choice(catalogue.pool(ELICITATION), (SETS, OPTIONS), replace=False).tolist()
        for _ in range(PEOPLE)
    ]

    def ours() -> None:
        for sets in people:
            recommender.recommend(sets, [shown[0] for shown in sets], model.groups[0])

    def baseline() -> None:
        for sets in people:
            for factors in (model.base, model.deconfounded):
                general_optimiser(factors, np.array([model.rows(shown) for shown in sets]))

    rounds = [[1000 * cpu_seconds(job) / PEOPLE for job in (ours, baseline)] for _ in range(5)]
    own, general = map(median, zip(*rounds, strict=True))
    print(f"scipy's BFGS takes {general:.2f} ms, {general / own:.1f} times as long")
    return verdict("CPU milliseconds per participant", own, at_most=1)


if __name__ == "__main__":
    sys.exit(not main())
