"""Test `train` from ratings, clicks and vectors, on simulated people with planted tastes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recommender_core.files.training_data.vectors import read_vectors
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.fitting.worth import ListGains, worth_of
from recommender_core.models.rating.model import RatingModel
from recommender_core.study import load_study
from tests.support.plans import GENDER, IDS, ITEMS, LOGIT, study_with
from tests.support.studies import Walk

METHODS = ("projection", "subtraction", "deconfounding")


def interval_in(output):
    return tuple(map(float, re.search(r"95% interval (\S+) to (\S+)\)", output).groups()))


@pytest.mark.parametrize(
    "source", [("--ratings", "ratings.csv"), ("--interactions", "clicks.inter")]
)
def test_every_method_removes_the_planted_bias(in_data_folder, world, recstudy, source):
    arms = LOGIT | {name: {"type": "logit", "debias": {"method": name}} for name in METHODS}
    folder = study_with(arms, **GENDER)
    trained = recstudy("train", "mine", *source, "--users", "users.csv")
    assert interval_in(trained.out)[0] > 1.2 and "too weak" not in trained.out
    study, rng = load_study(folder), np.random.default_rng(2)
    assert np.corrcoef(study.model.deconfounded.group_effects, world.effect)[0, 1] > 0.8
    gaps = dict.fromkeys(arms, 0.0)
    for sign, liking in zip(world.sign, world.liking, strict=True):
        sets = rng.permutation(np.arange(0, ITEMS, 2)).reshape(-1, 4)
        picks = [IDS[options[liking[options].argmax()]] for options in sets]
        group = "female" if sign > 0 else "male"
        rankings = study.recommender.recommend(np.array(IDS)[sets].tolist(), picks, group)
        for name, ranking in rankings.items():
            favoured = world.effect[[IDS.index(item) for item in ranking.items[:5]]].mean()
            gaps[name] += sign * favoured / (world.sign == sign).sum()
    assert gaps["base"] > 0.8
    assert all(abs(gaps[name]) < gaps["base"] / 3 for name in METHODS), gaps


@pytest.mark.parametrize("pools", [True, False])
@pytest.mark.parametrize("source", ["--ratings", "--interactions"])
def test_data_without_tastes_are_worth_nothing_and_check_says_so(
    in_data_folder, recstudy, source, pools
):
    study_with(pools=pools)
    rows, rng = pd.read_csv("ratings.csv"), np.random.default_rng(0)
    rows.assign(rating=rng.permutation(rows["rating"])).to_csv("noise.csv", index=False)
    low, high = interval_in(recstudy("train", "mine", source, "noise.csv").out)
    assert low < 0 < high
    assert "too weak to notice" in recstudy("check", "mine").out


def test_the_ratios_interval_covers_the_truth():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        baseline = rng.normal(1, 1, 60)
        model = 0.7 + 0.5 * baseline + rng.normal(0, 0.6, 60)
        worth = worth_of([ListGains(*pair, 0, 1) for pair in zip(model, baseline, strict=True)])
        covered += worth.ratio_interval[0] < 1.2 < worth.ratio_interval[1]
    assert 930 < covered < 970
    paired = stats.ttest_rel(model, baseline).confidence_interval()
    assert worth.difference_interval == pytest.approx(paired)


def test_one_file_trains_both_models_of_a_study_that_needs_both(
    in_data_folder, quick_training, recstudy
):
    arms = LOGIT | {"neighbours": {"type": "item_knn"}}
    folder = study_with(arms, elicitation=[{"type": "choices"}, {"type": "ratings", "initial": 10}])
    assert "--ratings" in recstudy("train", "mine", "--vectors", "vectors.csv").out
    assert load_study(folder).mode == "pilot"
    with Path("ratings.csv").open("a") as file:
        file.write("0,unknown,3,0\n")
    trained = recstudy("train", "mine", "--ratings", "ratings.csv")
    assert trained.out.count("95% interval") == 2
    assert "Left out 1 of 13,440 rows" in trained.out and "mapped linearly" in trained.out
    study = load_study(folder)
    assert [type(model) for model in study.models.found.values()] == [ChoiceModel, RatingModel]
    assert Walk(study, recommender="neighbours").finish().person.status == "completed"


def test_a_study_that_personalises_nothing_is_not_warned_of_it(in_data_folder, recstudy):
    folder = study_with({"top": {"type": "popular"}, "any": {"type": "random"}}, elicitation=[])
    trained = recstudy("train", "mine", "--interactions", "clicks.inter")
    assert "interval" not in trained.out and "unvalidated" not in trained.out
    clicks = pd.read_csv("clicks.inter", sep="\t")["item_id:token"].value_counts()
    ranking = load_study(folder).recommender.recommend([], [])["top"].items
    assert clicks.reindex(ranking, fill_value=0).is_monotonic_decreasing


VECTORS = {
    "plain.csv": "item,f1,f2\na,0.5,-1\nb,2,3\n",
    "index.csv": ",item_id,0,1\n0,a,0.5,-1\n1,b,2,3\n",
    "titled.csv": "title,year,f1,f2,movieId\nA,1999,0.5,−1,a\nB,2001,2,3,b\n",
    "german.csv": "item;x;y\na;0,5;-1\nb;2;3\n",
    "lists.csv": 'item,vector\nb,"[2, 3]"\na,"[0.5, -1]"\n',
    "word2vec.txt": "3 2\na 0.5 -1\nb 2 3\nc 0 0\n",
    "recbole.itememb": "iid:token\titem_emb:float_seq\na\t0.5 -1\nb\t2 3\n",
}


@pytest.mark.parametrize("name", [*VECTORS, "arrays.npz"])
def test_vectors_as_libraries_save_them(tmp_path, name):
    if name in VECTORS:
        (tmp_path / name).write_text(VECTORS[name], "utf-8")
    else:
        np.savez(tmp_path / name, items=np.array(["b", "a"]), vectors=[[2, 3], [0.5, -1]])
    read = read_vectors(tmp_path / name, ["a", "b"])
    assert read.vectors.tolist() == [[0.5, -1], [2, 3]]
    assert ("Not used as dimensions: title, year." in read.notes) == (name == "titled.csv")


def test_vectors_recommend_what_is_like_the_picks(in_data_folder, world, recstudy):
    folder = study_with()
    assert "unvalidated" in recstudy("train", "mine", "--vectors", "vectors.csv").out
    sets = np.arange(0, ITEMS, 2).reshape(-1, 4)
    picks = [IDS[options[world.traits[options, 0].argmax()]] for options in sets]
    ranking = load_study(folder).recommender.recommend(np.array(IDS)[sets].tolist(), picks)["base"]
    assert world.traits[[IDS.index(item) for item in ranking.items[:5]], 0].mean() > 1


@pytest.mark.parametrize(
    ("last_row", "message"),
    [
        ("", "1 of the catalogue's 64 items, such as `i63`, have no vector"),
        ("i63,nan,1", "row 65: The vector of `i63` holds NaN"),
        ("i63,(0.5),1", "row 65: The vector of `i63` holds NaN, infinity, a gap or text"),
        ("i63,1", "has 1 numbers, and most have 2"),
        ("i63,1,2,3", "has 3 numbers, and most have 2"),
    ],
)
def test_bad_vectors_get_one_message_and_the_old_model_stays(
    in_data_folder, recstudy, last_row, message
):
    model = study_with() / "model.npz"
    recstudy("train", "mine", "--vectors", "vectors.csv")
    old = model.read_bytes()
    Path("bad.csv").write_text("\n".join([*Path("vectors.csv").read_text().split()[:-1], last_row]))
    refused = recstudy("train", "mine", "--vectors", "bad.csv")
    assert refused.status and message in refused.err and refused.err.count("\n") == 1
    assert model.read_bytes() == old


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs a choice model"),
        (["--ratings", "ratings.csv", "--vectors", "vectors.csv"], "cannot make one model"),
        (["--vectors", "vectors.csv", "--users", "users.csv"], "--users has no effect"),
        (["--ratings", "clicks.inter"], "rating"),
        (["--text-model", "."], "holds model.onnx and tokenizer.json"),
    ],
)
def test_sources_that_make_no_model_are_refused(in_data_folder, recstudy, options, message):
    folder = study_with()
    refused = recstudy("train", "mine", *options)
    assert refused.status and message in refused.err
    assert not (folder / "model.npz").exists()
