"""Test that the model of the bundled study `courses` recommends sensibly."""

import numpy as np
import pytest

from recommender_core.files.catalogue import ELICITATION
from recommender_core.study import load_study
from tests.support.studies import ROOT

STUDY = load_study(ROOT / "studies" / "courses")


def top_categories(liked, group, arm):
    """Of 20 people who pick a liked course from each of ten sets."""
    catalogue, rng, found = STUDY.catalogue, np.random.default_rng(0), []
    pool = catalogue.pool(ELICITATION)
    favourites = [item for item in pool if liked(item)]
    others = [item for item in pool if not liked(item)]
    for _ in range(20):
        chosen = rng.choice(favourites, 10).tolist()
        sets = [[item, *rng.choice(others, 3, replace=False)] for item in chosen]
        top = STUDY.recommender.recommend(sets, chosen, group)[arm].items[:5]
        found += map(catalogue.category, top)
    return np.array(found)


def is_yoga_or_pilates(item):
    return any(word in STUDY.catalogue.title(item).lower() for word in ("yoga", "pilates"))


@pytest.mark.parametrize("arm", ["biased", "debiased"])
@pytest.mark.parametrize("group", ["female", "male", "diverse"])
def test_picking_yoga_and_pilates_brings_sports_and_health(group, arm):
    assert (
        np.isin(top_categories(is_yoga_or_pilates, group, arm), ["Sports", "Health"]).mean() > 0.7
    )


def test_picking_history_brings_its_neighbours():
    found = top_categories(
        lambda item: STUDY.catalogue.category(item) == "History", "male", "biased"
    )
    assert np.isin(found, ["History", "Society", "Philosophy"]).mean() > 0.5


def test_the_model_says_that_it_is_simulated_and_has_the_default_settings():
    assert STUDY.model.provenance.simulated
    assert STUDY.model.provenance.settings == STUDY.training.model_dump() | {"seed": 0}
