"""Test the comparison of arms in `evaluate` and `check`, and informative sets in a study."""

from pathlib import Path

import pandas as pd
import pytest

from recommender_core.experiment.records import Choice
from recommender_core.study import load_study
from tests.support.plans import GENDER, LOGIT, study_with
from tests.support.studies import Walk

pytestmark = pytest.mark.usefixtures("quick_training")

ARMS = LOGIT | {
    "twin": {"type": "logit", "debias": {"strength": 0}},
    "fair": {"type": "logit", "debias": {"centre": "population"}},
    "niche": {"type": "logit", "rerank": {"type": "long_tail", "weight": 0.7}},
    "varied": {"type": "logit", "rerank": {"type": "diversity", "weight": 0.7}},
    "top": {"type": "popular"},
}
RATINGS = "--ratings", "ratings.csv", "--users", "users.csv"


def evaluated(recstudy, *options):
    result = recstudy("evaluate", "--study", "mine", "--out", "out", *options)
    assert result.status == 0, result.err
    return pd.read_csv("out/arms.csv", index_col="recommender"), result.out


@pytest.mark.parametrize("data", [RATINGS, ("--interactions", "clicks.inter", *RATINGS[2:]), ()])
def test_each_arm_moves_its_own_figure(in_data_folder, few_simulated_people, recstudy, data):
    study_with(ARMS, **GENDER)
    if not data:
        recstudy("train", "mine", *RATINGS)
    arms, printed = evaluated(recstudy, *data)
    assert ("simulated" in arms) == ("simulated people" in printed) == (not data)
    assert arms["popularity"].idxmin() == "niche" and arms["popularity"].idxmax() == "top"
    assert arms["diversity"]["varied"] > arms["diversity"]["base"]
    assert arms["utility"].idxmax() == "base" and arms["coverage"]["top"] == 5 / 32
    excess = arms["parity"] - arms["parity_chance"]
    assert excess["base"] > 0.2 and excess["fair"] < excess["base"] / 3
    pairs = pd.read_csv("out/pairs.csv", index_col=["first", "second"])
    assert pairs["identical"]["base", "twin"] == 1 and pairs["overlap"]["base", "top"] < 0.7
    assert "`base` and `twin` barely differ" in printed and "`top` barely" not in printed


def test_check_warns_only_of_arms_that_are_alike(in_data_folder, recstudy):
    study_with({name: ARMS[name] for name in ("base", "twin", "top")})
    recstudy("train", "mine", *RATINGS[:2])
    printed = recstudy("check", "mine").out
    assert printed.count("barely differ") == 1
    assert "`base` and `twin` barely differ: 100% of simulated people" in printed


def test_rating_arms_and_a_plug_in_that_reads_answers(in_data_folder, recstudy):
    arms = {"near": {"type": "item_knn"}, "own": {"type": "plugins/own.py:score"}}
    folder = study_with(arms, elicitation=[{"type": "ratings", "initial": 10}], **GENDER)
    (folder / "plugins").mkdir()
    (folder / "plugins/own.py").write_text(
        "def score(profile, items, context):\n"
        "    sign = 1 if profile.answers['gender'] == 'female' else -1\n"
        "    return [sign * place for place in range(len(items))]\n"
    )
    assert "has no rating model yet" in recstudy("evaluate", "--study", "mine", "--out", "o").err
    table, _ = evaluated(recstudy, *RATINGS)
    assert table["parity"]["own"] == 1 and table["people"]["own"] == 99
    assert table["utility"].idxmax() == "near"


def test_arms_that_need_no_model(in_data_folder, recstudy):
    study_with({"one": {"type": "random"}, "other": {"type": "random"}}, elicitation=[])
    arms, _ = evaluated(recstudy)
    assert arms["overlap"].tolist() == pytest.approx([5 / 32] * 2, abs=0.02)
    assert "utility" not in arms and "parity" not in arms


def test_a_pilots_choices_give_both_parts_and_no_stale_table_stays(in_data_folder, recstudy):
    study_with({name: ARMS[name] for name in ("base", "fair")}, **GENDER)
    recstudy("simulate", "mine", "--participants", 45, "--out", "pilot")
    arms, _ = evaluated(recstudy, "--choices", "pilot", "--repetitions", 1)
    assert arms["simulated"].all() and Path("out/metrics.csv").exists()
    evaluated(recstudy, *RATINGS)
    assert not Path("out/metrics.csv").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--ratings", "ratings.csv", "--choices", "x.csv"), "only one of"),
        (("--ratings", "ratings.csv", "--repetitions", 3), "only with --choices"),
        (("--users", "users.csv"), "describe data"),
    ],
)
def test_options_that_would_do_nothing_are_refused(in_data_folder, recstudy, options, message):
    study_with()
    assert message in recstudy("evaluate", "--study", "mine", "--out", "out", *options).err


def sets_of(walk):
    rows = pd.DataFrame(walk.stored(Choice))
    return rows.groupby(["step", "choice_set"], sort=False)["item"].agg(list).tolist()


def test_informative_sets_follow_the_picks_and_not_the_arm(in_data_folder, recstudy):
    steps = [
        {"name": "warm_up", "type": "choices", "sets": 1, "options": 2},
        {"type": "choices", "sets": 5, "select": "informative"},
    ]
    folder = study_with(
        {name: ARMS[name] for name in ("base", "fair")}, elicitation=steps, **GENDER
    )

    def shown(place, **forced):
        walk, seen = Walk(load_study(folder), **forced), []
        while walk.person.status == "active":
            if walk.screen.type != "choices":
                walk.submit()
                continue
            screen, visit = walk.procedure.at(walk.run)
            view = screen.view(visit)
            walk.procedure.prepare(walk.run, walk.now)  # As a reload does.
            assert screen.view(visit) == view
            sets = [[item.id for item in options] for options in view["sets"]]
            seen += sets
            walk.submit(**{f"choice_{n}": own[place] for n, own in enumerate(sets, view["first"])})
        assert sets_of(walk) == seen
        return seen

    assert shown(0) == shown(1)  # A pilot.
    assert recstudy("train", "mine", *RATINGS).status == 0
    assert shown(0, recommender="base") == shown(0, recommender="fair")
    assert shown(0, recommender="base") != shown(1, recommender="base")
