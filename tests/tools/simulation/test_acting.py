"""Simulated people act by their tastes, and their actions reach the export."""

import shutil

import pandas as pd
import pytest
import tomlkit

from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.study import load_study
from recommender_core.tools.simulation.tastes import tastes_of
from tests.support.studies import copy_study
from tests.tools.simulation.rehearsing import (
    NO_LOSSES,
    RECOMMENDERS,
    hypothesis,
    made_up_study,
    scenario,
    simulate_export,
    simulate_for_power,
    size_and_error,
)

LISTS = 'recommender = ["rich", "chance"]'
HINT = 'hint = ["on", "off"]'
KINDS = {
    "liked": ("feed.liked", HINT, 0.15, "greater"),
    "trend_of_opened": ("feed.opened", "", 0.05, "less", 'slope = "round"'),
    "trends_of_likes": ("feed.likes", HINT, 0.3, "greater", 'slope = "round"'),
    "seconds_seen": ("feed.seconds_seen", HINT, 0.4, "less"),
    "adjustments": ("tuned.adjustments", HINT, 0.4, "greater"),
    "searches": ("favourites.searches", HINT, 0.4, "greater"),
    "rating_by_list": ("duel.rating", LISTS, 0.3, "greater"),
    "on_likes": ("joy", "", 0.4, "greater", 'slope = "feed.likes"'),
}
STEPS = [
    '{ type = "favourites", at_least = 2, at_most = 3 }',
    '{ rounds = 2, steps = [{ name = "feed", type = "list", recommender = "chance", length = 3, '
    'layout = "feed", more = 1, react = ["like", "dislike"], card = { lines = 0 }, ask = "joy", '
    'title = { by = "hint", on = "A", off = "B" } }] }',
    '{ name = "tuned", type = "list", recommender = "filtered", controls = "filters" }',
    '{ name = "duel", type = "compare", lists = ["rich", "chance"], length = 2, react = "rate" }',
]
FILTERED = 'filtered = { type = "random", only = { category = { answer = "kinds" } } }'
SLOW_PLUGIN = """
import time

def score(profile, items, context):
    time.sleep(0.02)
    return list(range(len(items)))
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    declared = {name: hypothesis(*keys) for name, keys in KINDS.items()}
    recommenders = RECOMMENDERS.replace('lean = { type = "column", column = "protein" }', FILTERED)
    folder = tmp_path_factory.mktemp("acting") / "study"
    return made_up_study(folder, STEPS, f"{recommenders}[factors]\n{HINT}", declared)


@pytest.fixture(scope="module")
def export(study):
    return simulate_export(study, 100, rates=NO_LOSSES | {"dropout": 0.2})


def with_appeal(study, export, rows):
    """Add how much more than their usual each row's participant likes its item."""
    tastes = tastes_of(study, 0.8)
    seeds = export.participants.set_index("participant")["seed"]
    likings = {name: tastes.likings_of(int(seed), None) for name, seed in seeds.items()}
    pairs = zip(rows["participant"], rows["item"], strict=True)
    return rows.assign(appeal=[likings[p][tastes.row_of[i]] - likings[p].mean() for p, i in pairs])


def test_what_people_do_follows_their_tastes(study, export):
    actions = with_appeal(study, export, export.interactions.query("item != ''"))
    in_feed = actions[actions["step"].str.startswith("feed")].groupby("action")["appeal"].mean()
    assert in_feed["like"] - 0.1 > in_feed["view"] > in_feed["dislike"] + 0.1
    assert actions.query("action == 'tick'")["appeal"].mean() > 0.15
    for action in ("view", "rate"):
        rows = actions[actions["action"] == action]
        assert rows["value"].corr(rows["appeal"]) > 0.1
    # A filter that is set by taste gives a random recommender's list some appeal.
    filtered = export.recommendations.query("step == 'tuned' and role == 'top'")
    assert with_appeal(study, export, filtered)["appeal"].mean() > 0.04
    assert {"open", "more", "adjust", "search"} <= set(export.interactions["action"])


def test_actions_lie_in_order_between_the_pages(export):
    events = export.events.query("event == 'submitted'")
    sent = pd.to_datetime(events.set_index(["participant", "step"])["at"])
    actions = export.interactions.assign(at=pd.to_datetime(export.interactions["at"]))
    assert actions.groupby("participant")["at"].is_monotonic_increasing.all()
    last = actions.groupby(["participant", "step"])["at"].agg(["min", "max"])
    before_sending = (sent - last["max"]).dropna().dt.total_seconds()
    assert before_sending.min() > 0
    assert 3 < (last["max"] - last["min"]).dt.total_seconds().median() < 60

    left_midway = last.index.difference(sent.index).get_level_values("participant")
    status = export.participants.set_index("participant")["status"]
    assert len(left_midway) > 5 and set(status[left_midway]) == {"active"}


def test_a_planted_time_holds_all_of_the_actions(study):
    export = simulate_export(study, 3, scales={"feed.seconds": {"mean": 2, "sd": 0.1}})
    in_feed = export.interactions[export.interactions["step"].str.startswith("feed")]
    assert 1500 < in_feed["response_ms"].max() < 2500


def test_simulate_lets_a_count_of_likes_move_an_answer(export):
    result = {each.name: each for each in hypothesis_results(Sample(export))}["on_likes"]
    size, se = size_and_error(result)
    assert size == pytest.approx(0.4, abs=3.3 * se) and 3.3 * se < 0.4


@pytest.fixture(scope="module")
def large_study(study):
    return simulate_for_power(study, 1500, 80)


@pytest.mark.parametrize("name", KINDS)
def test_power_is_for_the_smallest_effect(study, large_study, name):
    (declared,) = (each for each in study.plan.hypotheses if each.name == name)
    size, _ = size_and_error(run_test(declared, large_study.observations(declared, 1500)))
    sign = -1 if declared.expect == "less" else 1
    assert size == pytest.approx(sign * declared.smallest_effect, abs=declared.smallest_effect / 3)


def test_a_rating_is_pulled_toward_the_prediction_beside_it(tmp_path):
    copy_study("jokes", tmp_path / "jokes")
    rated = {"name": "offer", "type": "list", "length": 10, "react": "rate", "display": "star_only"}
    settings = {
        **{"format": 2, "title": "Rated", "recommenders": {"any": {"type": "random"}}},
        "steps": [
            {"type": "consent"},
            {"type": "assign"},
            {"type": "ratings", "initial": 10},
            rated,
        ],
    }
    (tmp_path / "jokes/study.toml").write_text(tomlkit.dumps(settings))
    shutil.rmtree(tmp_path / "jokes/texts", ignore_errors=True)
    study = load_study(tmp_path / "jokes")
    assert scenario(study).anchoring == {"star_only": 0.25}

    def distance(slope):
        measures = simulate_export(study, 20, anchoring={"star_only": slope}).measures
        values = measures.pivot_table("value", ["participant", "item"], "measure")
        return (values["rating"] - values["shown"]).abs().mean()

    assert distance(0.6) / distance(0) == pytest.approx(0.5, abs=0.15)


def test_power_calls_a_slow_plugin_only_if_it_is_asked_to(tmp_path, recstudy):
    (tmp_path / "s/plugins").mkdir(parents=True)
    (tmp_path / "s/plugins/slow.py").write_text(SLOW_PLUGIN)
    tables = f'[recommenders]\nown = {{ type = "plugins/slow.py:score" }}\n[factors]\n{HINT}'
    offer = '{ name = "offer", type = "list", title = { by = "hint", on = "A", off = "B" } }'
    declared = {"varied": hypothesis("offer.diversity", HINT, 0.5)}
    folder = made_up_study(tmp_path / "s", [offer], tables, declared).folder
    power = ("power", folder, "--sizes", 40, "--repetitions", 10, "--jobs", 1)

    stopped = recstudy(*power, "--out", tmp_path / "stopped")
    assert stopped.status != 0 and "If all 100 do" in stopped.err
    assert not (tmp_path / "stopped").exists()

    assert recstudy(*power, "--out", tmp_path / "out", "--plugins", "stand-in").status == 0
    for name in ("report.html", "scenario_used.toml"):
        assert "Its stand-in gave random scores" in (tmp_path / "out" / name).read_text()
