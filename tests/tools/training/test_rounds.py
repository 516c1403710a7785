"""Test `train`, `check` and `evaluate` on studies that learn from favourites and reactions."""

from pathlib import Path

import pandas as pd
import pytest

from recommender_core.models.fitting import hold_out
from recommender_core.tools.evaluation import arms, drift
from tests.support.commands import status_of
from tests.support.plans import GENDER, LOGIT, study_with

pytestmark = pytest.mark.usefixtures("quick_training")

RATINGS = "--ratings", "ratings.csv", "--users", "users.csv"
CLICKS = "--interactions", "clicks.inter", "--users", "users.csv"
ARMS = LOGIT | {"twin": {"type": "logit"}, "fair": {"type": "logit", "debias": {}}}
FAVOURITES = {"type": "favourites", "at_least": 3}
LIKING = {"type": "list", "name": "offer", "length": 4, "react": ["like", "dislike"], "fresh": True}
TUNING = """
[[questions]]
name = "variety"
type = "slider"
text = "How varied?"
minimum = 0
maximum = 1
step = 0.05
default = 0
"""


@pytest.fixture(autouse=True)
def few_people(monkeypatch):
    monkeypatch.setattr(arms, "PEOPLE_TO_EVALUATE", 30)
    monkeypatch.setattr(arms, "_PEOPLE_TO_CHECK", 20)
    monkeypatch.setattr(drift, "MOST_PEOPLE", 24)


def study_of(recommenders, *steps, **tables):
    start = [{"type": "consent"}, {"type": "questions", "ask": ["about_you"]}, {"type": "assign"}]
    return study_with(recommenders, pools=False, steps=[*start, *steps], **tables)


def in_rounds(step, rounds=3, **block):
    return {"rounds": rounds, "steps": [step], **block}


def evaluated(recstudy, *options):
    result = recstudy("evaluate", "--study", "mine", "--out", "out", *options)
    assert result.status == 0, result.err
    return pd.read_csv("out/rounds.csv", index_col=["recommender", "round"]), result.out


@pytest.mark.parametrize(
    ("steps", "data", "after"),
    [
        ([FAVOURITES, {"type": "list"}], RATINGS, "after 3 favourites,"),
        ([in_rounds(LIKING)], RATINGS, "after up to 12 liked-or-not items,"),
        ([FAVOURITES, in_rounds(LIKING)], CLICKS, "3 favourites and up to 12 liked-or-not items"),
        (
            [{"type": "choices", "sets": 2}, in_rounds({"type": "list", "pick": True})],
            RATINGS,
            "2 random choices and up to 3 picks from lists of 5",
        ),
    ],
)
def test_train_tests_the_model_on_what_the_study_asks(
    in_data_folder, recstudy, monkeypatch, steps, data, after
):
    monkeypatch.setattr(hold_out, "MAX_SCORED", 300)
    study_of(LOGIT, *steps)
    result = recstudy("train", "mine", *data[:2])
    assert after in result.out, result
    assert "too weak" not in result.out and "unvalidated" not in result.out


@pytest.mark.parametrize("data", [(), RATINGS, CLICKS])
def test_the_same_people_go_through_every_arm(in_data_folder, recstudy, data):
    study_of(ARMS, FAVOURITES, in_rounds(LIKING), **GENDER)
    if not data:
        recstudy("train", "mine", *RATINGS)
    rounds, printed = evaluated(recstudy, *data)
    assert ("simulated" in rounds) == ("simulated reactions" in printed) == (not data)
    assert list(rounds.index) == [(arm, number) for arm in ARMS for number in (1, 2, 3)]
    assert (rounds["people"] == 24).all()
    pd.testing.assert_frame_equal(rounds.loc["base"], rounds.loc["twin"])
    # Each twin shares all with the other, and as much with `fair` as `fair` does with them.
    overlap = rounds["overlap"]
    assert overlap["base"].tolist() == pytest.approx(((1 + overlap["fair"]) / 2).tolist(), abs=1e-5)
    assert rounds["stereotypy"]["base"].mean() > rounds["stereotypy"]["fair"].mean() + 0.05
    assert (rounds["gain"].xs(1, level="round") > 0.1).all()


@pytest.mark.parametrize("react", [["like", "dislike"], "rate"])
@pytest.mark.parametrize("kind", ["logit", "item_knn"])
def test_reactions_alone_make_later_lists_better(in_data_folder, recstudy, kind, react):
    recommenders = {"own": {"type": kind}, "same": {"type": "best_rated"}}
    study_of(recommenders, in_rounds(LIKING | {"react": react}))
    rounds, printed = evaluated(recstudy, *RATINGS[:2])
    assert rounds["overlap"]["own"][1] == 1 and rounds["overlap"]["own"][3] < 0.5
    assert rounds["gain"]["own"][3] > rounds["gain"]["same"][3] + 0.1
    assert "barely differ" not in printed
    assert "of the recommendation pool" not in printed


@pytest.mark.parametrize("design", ["side by side", "one after the other"])
def test_arms_that_one_person_meets_are_told_apart(in_data_folder, recstudy, design):
    recommenders = LOGIT | {"any": {"type": "random"}}
    if design == "side by side":
        step = LIKING | {"type": "compare", "lists": list(recommenders)}
        study_of(recommenders, FAVOURITES, in_rounds(step, 2), factors={})
    else:
        factors = {"recommender": {"levels": list(recommenders), "within": True}}
        block = in_rounds(LIKING, 2, for_each="recommender")
        study_of(recommenders, FAVOURITES, block, factors=factors)
    rounds, _ = evaluated(recstudy, *RATINGS[:2])
    assert list(rounds.index) == [("base", 1), ("base", 2), ("any", 1), ("any", 2)]
    assert (rounds["gain"]["base"] > rounds["gain"]["any"] + 0.2).all()


def test_an_arm_that_people_steer_is_not_judged_by_its_defaults(in_data_folder, recstudy):
    rerank = {"type": "diversity", "weight": {"answer": "variety"}}
    controls = {"by": "recommender", "base": [], "steered": ["tuning"]}
    recommenders = LOGIT | {"steered": {"type": "logit", "rerank": rerank}}
    folder = study_of(recommenders, FAVOURITES, in_rounds(LIKING | {"controls": controls}, 2))
    (folder / "questionnaires/tuning.toml").write_text(TUNING)
    assert recstudy("train", "mine", *RATINGS[:2]).status == 0
    rounds, _ = evaluated(recstudy)
    assert (rounds["diversity"]["steered"] > rounds["diversity"]["base"] + 0.05).all()
    assert pd.read_csv("out/pairs.csv")["identical"][0] < 0.5


def test_rounds_that_use_up_the_pool_get_a_warning_and_a_labelled_figure(in_data_folder, capsys):
    study_of({"any": {"type": "random"}}, in_rounds(LIKING | {"length": 16}, 2))
    assert status_of("evaluate", "--study", "mine", "--out", "out", draw=True) == 0
    assert "The rounds list 50% of the recommendation pool" in capsys.readouterr().out
    assert "Simulated data" in Path("out/rounds.svg").read_text()


def test_a_plugin_that_waits_is_not_called_for_everybody_unasked(in_data_folder, recstudy):
    folder = study_of({"slow": {"type": "plugins/slow.py:score"}}, in_rounds(LIKING, 2))
    (folder / "plugins").mkdir()
    (folder / "plugins/slow.py").write_text(
        "import time\ndef score(profile, items, context):\n"
        "    time.sleep(0.02)\n    return [0] * len(items)\n"
    )
    assert "--plugins real" in recstudy("evaluate", "--study", "mine", "--out", "out").err
    _, printed = evaluated(recstudy, "--plugins", "stand-in")
    assert "was not called" in printed and "was not called" in Path("out/report.html").read_text()


def test_a_pilot_trains_the_model_of_a_study_without_choices(in_data_folder, recstudy):
    study_of(ARMS, FAVOURITES, in_rounds(LIKING, 2), **GENDER)
    assert recstudy("simulate", "mine", "--participants", 30, "--out", "pilot").status == 0
    rounds, _ = evaluated(recstudy, "--choices", "pilot", "--repetitions", 1)
    assert rounds["simulated"].all() and len(rounds) == 6
    assert "after 10 choices" in recstudy("train", "mine", "--choices", "pilot").out
