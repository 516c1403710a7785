"""Reactions, viewing, controls and searches, in the tables, the tests and the shared folder."""

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.export import read_export
from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.quality import quality_figures
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.study import load_study
from tests.analysis.exports import Output, assert_has_no_gaps, report_of
from tests.analysis.interactive import write_study
from tests.analysis.planted import walked
from tests.support.commands import status_of, treating_figures
from tests.tools.sharing.test_r_script import run_r

STUDY = """
format = 2
title = "Actions"
languages = ["en"]

[recommenders]
best = { type = "column", column = "stars" }
chance = { type = "random" }
steered.type = "random"
steered.only = { colour = { answer = "colours" }, size = { answer = "sizes" } }

[factors]
power = ["none", "full"]

[[steps]]
type = "consent"

[[steps]]
type = "questions"
ask = ["about"]

[[steps]]
type = "assign"

[[steps]]
type = "favourites"
at_least = 2

[[steps]]
rounds = 2

[[steps.steps]]
name = "offer"
type = "list"
recommender = { by = "power", none = "chance", full = "steered" }
controls = { by = "power", none = [], full = ["tuning"] }
length = 4
pick = "optional"
react = ["like", "dislike"]
note = { from = "plugins/why.py:explain" }

[[steps]]
name = "duel"
type = "compare"
lists = ["best", "chance"]
length = 3
react = ["rate"]
"""
POWER = 'compare = { power = ["full", "none"] }'
HYPOTHESES = {
    "liked": f'outcome = "offer.liked"\n{POWER}',
    "likes_fall": f'outcome = "offer.likes"\nslope = "round"\n{POWER}',
    "looks": 'outcome = "offer.seconds_seen"\nslope = "round"',
    "starry": f'outcome = "offer.mean.stars"\n{POWER}',
    "fiddlers": 'outcome = "offer.liked"\nslope = "offer.adjustments"',
    "searchers": 'outcome = "offer.likes"\nslope = "favourites.searches"',
    "rated": 'outcome = "duel.rating"\ncompare = { recommender = ["best", "chance"] }',
}
QUESTIONS = {
    "about": ['{ name = "remark", type = "text", text = "Anything else?" }'],
    "tuning": [
        '{ name = "colours", type = "multiple", text = "Colours", default = [], '
        'options = { red = "Red", blue = "Blue" } }',
        '{ name = "sizes", type = "multiple", text = "Sizes", default = [], '
        'options = { small = "Small", large = "Large" } }',
        *(
            f'{{ name = "knob_{n}", text = "Knob", default = 4, labels = ["Less", "More"] }}'
            for n in range(3)
        ),
    ],
}
PLUGIN = """
def explain(profile, items, context):
    return [f"You wrote: {profile.answers['remark']}" for item in items]
"""
REMARK, QUERY = "I live above the bakery", "my neighbour Mrs Quill"


class Steering(Respondent):
    """Leaves the knobs at 4. Half filter for large red things, of which there are none."""

    def adjustments(self, visit):
        return int(self.rng.integers(5, 11))

    def answer(self, asked, visit):
        if asked.question.name.startswith("knob"):
            return "4"
        if asked.question.name == "remark":
            return REMARK
        if visit.run.person.seed % 2 == 0:
            return {"colours": "red", "sizes": "large"}[asked.question.name]
        return {"colours": "red|blue", "sizes": "small"}[asked.question.name]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("actions") / "s", HYPOTHESES, STUDY, QUESTIONS)
    (folder / "plugins").mkdir()
    (folder / "plugins/why.py").write_text(PLUGIN)
    data = walked(load_study(folder), 30, Steering)
    searches = [row for row in data.tables["interactions"] if row["action"] == "search"]
    assert searches
    for row in searches:
        row["text"] = QUERY
    return data


@pytest.fixture(scope="module")
def output(data, tmp_path_factory):
    return report_of(data, tmp_path_factory.mktemp("report") / "out")


@pytest.fixture(scope="module")
def shared(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with treating_figures("skipped"):
        assert status_of("share", data.write(folder / "export.csv"), "--out", folder / "osf") == 0
    return folder / "osf"


def stored(data, table):
    return pd.DataFrame(data.tables[table])


def test_every_new_measure_can_be_tested(output):
    assert output.table("hypotheses")["cause"].isna().all()
    described = set(output.table("measures_by_level")["measure"])
    for name in ("liked", "disliked", "seconds_seen", "likes", "adjustments", "length"):
        assert f"offer.{name}" in described
    assert_has_no_gaps(output)


def test_every_list_that_was_shown_is_in_the_table(data, output):
    lists = output.table("lists").query("step != 'duel'")
    rows = stored(data, "recommendations").query("step != 'duel'")
    with_items = lists.dropna(subset="item")
    assert len(with_items) == len(rows)
    assert with_items["replaced"].sum() == (rows["role"] == "replaced").sum() > 0
    assert lists.loc[lists["replaced"] == 1, "picked"].isna().all()

    lengths = stored(data, "measures").query("measure == 'length'")
    empty = lists[lists["item"].isna()]
    assert (empty["replaced"] == 0).sum() == (lengths["value"] == 0).sum() > 0
    assert (empty["replaced"] == 1).any()
    for _, drawings in lists.groupby(["participant", "step"])["drawing"]:
        numbers = drawings.dropna().unique().tolist()
        assert numbers == list(range(1, len(numbers) + 1))

    liked = stored(data, "measures").query("measure == 'liked'")
    beside = with_items.merge(liked, on=["participant", "step", "item"])
    assert (beside["liked"] == beside["value"]).all() and beside["liked"].nunique() == 2


def test_a_replaced_list_is_in_no_measure_and_not_in_the_manipulation_check(data, output):
    final = stored(data, "recommendations").query("role == 'top'")
    liked = output.table("observations").query("measure == 'offer.liked'")
    keys = ["participant", "step", "item"]
    expected = liked[keys].merge(final, how="left")["position"]
    np.testing.assert_array_equal(liked["position"], expected)
    assert expected.notna().all()
    assert len(liked) < len(stored(data, "measures").query("measure == 'liked' and step != 'duel'"))
    likes = output.table("observations").query("measure == 'offer.likes'")
    assert likes["value"].astype(float).sum() == (liked["value"] == "yes").sum()
    steered = final.query("recommender == 'steered'")
    arm = output.table("arms", "recommender").loc["steered"]
    assert arm["n"] == steered["participant"].nunique()
    assert arm["coverage"] == pytest.approx(steered["item"].nunique() / 60)


def test_the_first_screen_warns_of_empty_lists(data, output):
    empty = len(stored(data, "measures").query("measure == 'length' and value == 0"))
    assert f"and {empty} of them empty" in (output.folder / "results.md").read_text("utf-8")


def test_a_steered_arm_is_not_compared_for_people_who_had_no_controls(data, output):
    pairs = output.table("arm_pairs")
    pair = pairs[pairs[["first", "second"]].isin(["steered", "chance"]).all(axis=1)]
    final = stored(data, "recommendations").query("role == 'top'")
    steered = final.query("recommender == 'steered'")
    beside = final.query("recommender == 'chance' and step == 'duel'")["participant"].unique()
    had_controls = stored(data, "answers").query("question == 'colours'")["participant"]
    expected = (
        steered.groupby(["participant", "step"]).ngroups + np.isin(beside, had_controls).sum()
    )
    assert pair["lists"].tolist() == [expected]


def test_empty_lists_and_unrated_items_count_as_skipped(data, output):
    measures = stored(data, "measures")
    zeros = measures[measures["value"] == 0]["measure"].value_counts()
    skipped = output.table("skipped_outcomes").groupby("name")["skipped"].sum()
    assert skipped["starry"] == zeros["length"]
    assert skipped["rated"] == zeros.get("rated", 0)
    assert "was skipped more often in some cells" in output.text


def test_an_item_of_two_lists_side_by_side_has_both_of_its_places(data):
    sample = Sample(data.export())
    rows = observations_for(sample, sample.plan.hypotheses[-1]).rows
    listed = stored(data, "recommendations").query("step == 'duel'")
    both = rows.merge(listed, on=["participant", "recommender", "item"], suffixes=("", "_stored"))
    assert len(both) == len(rows) == len(listed)
    assert both["position"].tolist() == both["position_stored"].tolist()
    assert both["list_position"].tolist() == both["list_stored"].tolist()


def test_controls_at_their_defaults_are_no_straight_line(data):
    export = data.export()
    assert (export.answers["question"] == "knob_2").any()
    figures = quality_figures(export, export.participants["status"] == "completed")
    assert figures["longest_run"].isna().all()


def test_the_actions_keep_their_order_and_lose_their_clock_times(data, output):
    table, rows = output.table("interactions"), stored(data, "interactions")
    assert list(table)[:7] == ["participant", "step", "round", "action", "item", "value", "at"]
    assert table["action"].tolist() == rows["action"].tolist()
    arrived = rows["participant"].map({p["participant"]: p["arrived_at"] for p in data.people})
    seconds = (pd.to_datetime(rows["at"]) - pd.to_datetime(arrived)).dt.total_seconds()
    np.testing.assert_allclose(table["at"], seconds)
    assert "red|blue" in set(table["text"])


def test_no_result_holds_a_search_or_a_note_that_quotes_free_text(data, output, shared):
    assert any(REMARK in row["note"] for row in data.tables["recommendations"] if row["note"])
    for text in (
        Output(shared).everything() + (shared / "export.csv").read_text(),
        output.everything(),
    ):
        assert [secret for secret in (QUERY, REMARK, "2030-01-01T") if secret in text] == []
    own = output.table("interactions").drop(columns="participant")
    pd.testing.assert_frame_equal(Output(shared).table("interactions")[list(own)], own)
    assert "plug-in wrote them" in (shared / "README.md").read_text("utf-8")


@pytest.mark.outside
def test_r_gives_the_same_figures(shared):
    result = run_r(shared)
    assert result.returncode == 0, result.stdout + result.stderr


def test_text_is_shared_on_request_and_a_dropped_control_leaves_no_action(data, recstudy, tmp_path):
    path = data.only(lambda person: person["seed"] < 8).write(tmp_path / "export.csv")
    result = recstudy("share", path, "--out", tmp_path / "osf", "--with-text", "--drop", "colours")
    assert "Read `note` too" in result.out + result.err
    export = read_export(tmp_path / "osf")
    assert QUERY in set(export.interactions["text"])
    assert export.recommendations["note"].str.contains(REMARK).any()
    questions = set(export.interactions["question"])
    assert "sizes" in questions and "colours" not in questions
