"""Every source of a model stores how many people met each item, as pandas counts them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recommender_core.analysis.export import read_export
from recommender_core.study import load_study
from recommender_core.study.loading import launch_objections
from tests.support.plans import IDS, study_with, write_study
from tests.support.studies import edit_toml

pytestmark = pytest.mark.usefixtures("quick_training")

POPULAR = {"hits": {"type": "popular"}, "any": {"type": "random"}}
RATES = [{"type": "ratings", "initial": 4}]


def people_per_item(table, user, item):
    return table.groupby(item)[user].nunique().to_dict()


def stored_counts(folder):
    model = load_study(folder).model
    return {item: count for item, count in zip(model.items, model.met_by, strict=True) if count}


@pytest.mark.parametrize("elicitation", [[], RATES], ids=["choice model", "rating model"])
def test_ratings_count_their_raters(in_data_folder, recstudy, elicitation):
    folder = study_with(POPULAR, elicitation=elicitation)
    recstudy("train", "mine", "--ratings", "ratings.csv")
    assert stored_counts(folder) == people_per_item(pd.read_csv("ratings.csv"), "userId", "movieId")


def test_a_thousand_plays_are_one_listener(in_data_folder, recstudy):
    clicks = pd.read_csv("clicks.inter", sep="\t").set_axis(["user", "item"], axis=1)
    pd.concat([clicks, *[clicks[:1]] * 1000]).to_csv("plays.csv", index=False)
    folder = study_with(POPULAR, elicitation=[])
    recstudy("train", "mine", "--interactions", "plays.csv")
    assert stored_counts(folder) == people_per_item(clicks, "user", "item")


def test_choices_count_the_people_who_picked_an_item(planted, tmp_path, recstudy):
    choices = planted.tables["choices"].astype({"item": str})
    choices.to_csv(tmp_path / "choices.csv", index=False)
    folder = write_study(tmp_path / "mine", planted.tables["items"], POPULAR, elicitation=[])
    recstudy("train", folder, "--choices", tmp_path / "choices.csv")
    assert stored_counts(folder) == people_per_item(choices.query("chosen == 1"), "user", "item")


def test_a_rating_pilot_counts_those_who_knew_an_item(in_data_folder, recstudy):
    folder = study_with(POPULAR, elicitation=RATES)
    recstudy("simulate", "mine", "--participants", 12, "--seed", 1, "--out", "pilot")
    recstudy("train", "mine", "--ratings", "pilot")
    export = read_export(in_data_folder / "pilot")
    known = people_per_item(export.ratings.query("heard_before == 1"), "participant", "item")
    counts = stored_counts(folder)
    # Training leaves out whoever dropped out, so a count may be lower.
    assert counts and all(count <= known[item] for item, count in counts.items())


def test_vectors_give_no_counts_even_with_a_bias(in_data_folder, recstudy):
    vectors = pd.read_csv("vectors.csv").assign(bias=np.arange(len(IDS)) / 10)
    vectors.to_csv("vectors.csv", index=False)
    folder = study_with(POPULAR, elicitation=[])
    assert recstudy("train", "mine", "--vectors", "vectors.csv").status == 0
    objections = " ".join(map(str, launch_objections(load_study(folder))))
    assert "from texts or vectors alone lacks the counts" in objections
    edit_toml(folder / "study.toml", {"recommenders.hits.type": "best_rated"})
    assert "lacks the counts" not in " ".join(map(str, launch_objections(load_study(folder))))


def test_on_movielens_popularity_follows_the_number_of_ratings(shared_data, tmp_path, recstudy):
    recstudy("import", "movielens", shared_data / "movielens_small", "--out", tmp_path / "films")
    items = pd.read_csv(tmp_path / "films/items.csv")
    folder = write_study(tmp_path / "mine", items, POPULAR, elicitation=[])
    recstudy("train", folder, "--ratings", tmp_path / "films/ratings.csv")
    popularity = load_study(folder).resources.popularity
    ratings = pd.read_csv(shared_data / "movielens_small/ratings.csv", dtype={"movieId": str})
    by_film = ratings.groupby("movieId")["rating"].agg(["size", "mean"]).loc[list(popularity)]
    percentiles = list(popularity.values())
    assert stats.spearmanr(percentiles, by_film["size"]).statistic == pytest.approx(1)
    assert stats.spearmanr(percentiles, by_film["mean"]).statistic < 0.5
