"""Test the rules under [recommending]: popularity, own items, and the repeats of a block."""

import json

import pandas as pd
import pytest

from recommender_core.experiment.description import Description
from recommender_core.experiment.prose import PRESENT
from recommender_core.experiment.records import Choice, Measurement, Rating, Recommendation
from recommender_core.experiment.run import Memory
from recommender_core.study import load_study
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.recommenders import rules_of
from recommender_core.study.loading import launch_objections
from recommender_core.tools.evaluation.arms import compare_arms
from recommender_core.tools.evaluation.people import HeldOutPeople
from tests.analysis.exports import Data, report_of
from tests.models.recommenders.small_studies import (
    ASKS,
    CHOICES,
    COUNTS,
    FEW_OR_MANY,
    FRESH,
    LIST,
    LOGIT,
    LONG_TAIL,
    PICK,
    RATINGS,
    block,
    recommended,
    walk_of,
    with_rating_model,
    write_study,
)

POPULAR = {"type": "popular"}


@pytest.fixture
def study_with(tmp_path):
    return lambda **given: load_study(write_study(tmp_path / "study", **given))


def objections(study):
    return " ".join(objection.message for objection in launch_objections(study))


def picks_of(walk, step=None):
    chosen = [row for row in walk.stored(Choice) if row.chosen]
    return [row.item for row in chosen if step in (None, row.step)]


# Popularity.


@pytest.mark.parametrize(("column", "counts"), [(False, COUNTS), (True, COUNTS[::-1])])
def test_popular_lists_what_most_people_met_and_the_column_comes_first(study_with, column, counts):
    study = study_with(arm=POPULAR, counts=True, column=column)
    met_by = dict(zip(study.catalogue.ids, counts, strict=True))
    most_met = sorted(study.catalogue.pool("recommendation"), key=met_by.get, reverse=True)[:5]
    walk = walk_of(study, 0).finish()
    assert recommended(walk)["list"] == most_met
    # The counts run from 1 to 100, so an item's percentile is its count less a half.
    (measured,) = (row.value for row in walk.stored(Measurement) if row.measure == "popularity")
    assert measured == pytest.approx(sum(met_by[item] - 0.5 for item in most_met) / 5)
    assert "largest number of other people" in study.texts["en"].text("debrief.recommender.arm")


@pytest.mark.parametrize("arm", [POPULAR, LONG_TAIL])
def test_a_model_without_counts_goes_by_liking_and_cannot_be_launched(tmp_path, arm):
    study = load_study(write_study(tmp_path / "old", arm=arm))
    assert "The model lacks the counts, since an earlier recstudy" in objections(study)
    assert study.plan.recommending.popularity == "liked"
    assert "largest number" not in study.texts["en"].text("debrief.recommender.arm")
    meant = write_study(tmp_path / "meant", arm=arm, recommending={"popularity": "liked"})
    assert "counts" not in objections(load_study(meant))


def test_without_counts_a_list_has_no_popularity(study_with):
    study = study_with()
    assert "counts" not in objections(study)
    assert not study.plan.measures_named("list.popularity")
    measured = {row.measure for row in walk_of(study, 0).finish().stored(Measurement)}
    assert {"diversity", "utility"} <= measured and "popularity" not in measured


def test_a_hypothesis_on_popularity_needs_the_counts_too(tmp_path):
    tables = {
        "recommenders": {"arm": LOGIT, "any": {"type": "random"}},
        "factors": {"recommender": ["arm", "any"]},
        "hypotheses": [
            {"name": "h", "outcome": "list.popularity", "compare": {"recommender": ["arm", "any"]}}
        ],
    }
    old = load_study(write_study(tmp_path / "old", **tables))
    assert "The model lacks the counts" in objections(old)
    assert "popularity" in {row.measure for row in walk_of(old, 0).finish().stored(Measurement)}
    counted = load_study(write_study(tmp_path / "counted", counts=True, **tables))
    assert "counts" not in objections(counted) and counted.fingerprint != old.fingerprint


def test_the_models_counts_do_not_stand_in_for_a_column_with_a_gap_in_silence(tmp_path):
    folder = write_study(tmp_path, arm=POPULAR, counts=True, column=True)
    items = pd.read_csv(folder / "items.csv", dtype=str)
    items.loc[7, "popularity"] = ""
    items.to_csv(folder / "items.csv", index=False)
    assert f"`popularity` of the item `{items['item'][7]}`" in objections(load_study(folder))


def test_the_report_says_if_popularity_changed_its_meaning_midway(tmp_path):
    liked = {"recommending": {"popularity": "liked"}}
    earlier = load_study(write_study(tmp_path / "1/study", counts=True, **liked))
    later = load_study(write_study(tmp_path / "2/study", counts=True))
    first, second = Data.simulated(earlier, 4, seed=1), Data.simulated(later, 4, seed=2)
    assert "that word meant" in report_of(first + second, tmp_path / "both").text
    assert "that word meant" not in report_of(second, tmp_path / "one").text


# A person's own items.


def test_no_screen_or_arm_recommends_a_pick_or_a_rated_item(study_with):
    arms = {
        "arm": LOGIT,
        "niche": LONG_TAIL,
        "sham": {"type": "placebo", "of": "niche"},
        "hits": POPULAR,
        "any": {"type": "random"},
    }
    steps = [
        CHOICES,
        RATINGS,
        LIST | {"recommender": "arm", "length": 30, "note": "{because}|{match}"},
        {"type": "compare", "lists": ["niche", "sham", "hits"], "length": 10},
        {"type": "ranking", "recommender": "any"},
    ]
    study = study_with(pools=False, counts=True, steps=steps, recommenders=arms)
    for seed in range(3):
        walk = walk_of(study, seed).finish()
        own = {*picks_of(walk), *(row.item for row in walk.stored(Rating))}
        rows = walk.stored(Recommendation)
        assert len(rows) == 70 and own.isdisjoint(row.item for row in rows)
        assert rows[0].note.endswith("|100")


def test_a_pick_from_a_list_comes_back_only_in_another_repeat_of_its_block(study_with):
    steps = [
        CHOICES,
        PICK | {"name": "before"},
        block(PICK, LIST | {"name": "next"}),
        LIST | {"name": "after"},
    ]
    study = study_with(steps=steps)
    walk = walk_of(study, 0).finish()
    lists = recommended(walk)
    (first,), (second,) = picks_of(walk, "before"), picks_of(walk, "pick.1")
    assert [step for step in lists if first in lists[step]] == ["before"]
    assert lists["pick.1"] == lists["pick.2"]
    assert all(second not in lists[step] for step in ("next.1", "next.2", "after"))
    rules = " ".join(rules_of(Describer(Description.of(study), PRESENT)))
    assert "can come again in the other rounds" in rules


def test_the_same_few_items_can_be_offered_in_every_repeat_but_not_after_a_pick(tmp_path):
    def with_five_items(name, *steps):
        folder = write_study(tmp_path / name, arm={"type": "random"}, steps=steps)
        items = pd.read_csv(folder / "items.csv").groupby("pool").head(5)
        items.to_csv(folder / "items.csv", index=False)
        return objections(load_study(folder))

    assert "too small" not in with_five_items("repeated", block(PICK))
    assert "exclude_own_items = false" in with_five_items("followed", PICK, LIST)


def test_a_fresh_list_changes_the_fingerprint_if_it_shows_the_match(tmp_path):
    given = {"pools": False, "steps": [CHOICES, FRESH | {"note": "{match}"}]}
    restored = write_study(tmp_path / "old", **given, recommending={"exclude_own_items": False})
    studies = [load_study(write_study(tmp_path / "new", **given)), load_study(restored)]
    notes = [[row.note for row in walk_of(s, 0).finish().stored(Recommendation)] for s in studies]
    assert notes[0] != notes[1] and studies[0].fingerprint != studies[1].fingerprint


def test_an_item_rated_beside_a_prediction_is_not_recommended(tmp_path):
    steps = [RATINGS, {"type": "anchors", "display": "star_only"}, LIST | {"length": 30}]
    folder = with_rating_model(write_study(tmp_path, arm={"type": "item_knn"}, steps=steps))
    walk = walk_of(load_study(folder), 0).finish()
    assert {row.item for row in walk.stored(Rating)}.isdisjoint(recommended(walk)["list"])


def test_evaluate_leaves_own_items_out_too(tmp_path):
    """Whoever has rated 95 of 100 items can only get the other five."""
    steps = [RATINGS | {"initial": 95}, LIST]
    study = load_study(write_study(tmp_path, arm=POPULAR, steps=steps, pools=False, counts=True))
    assert "too small" not in objections(study)
    person = walk_of(study, 0).finish().run.profile
    held_out = HeldOutPeople("", False, people=[{"ratings": person.ratings, "group": None}])
    met_by = dict(zip(study.catalogue.ids, COUNTS, strict=True))
    unrated = [met_by[item] - 0.5 for item in met_by if item not in person.ratings]
    figures = compare_arms(study, held_out, seed=0).figures
    assert figures["arm"]["popularity"] == pytest.approx(sum(unrated) / 5)


def test_a_pool_that_may_run_out_bars_a_launch_and_still_fills_the_list(study_with):
    study = study_with(arm={"type": "random"}, pools=False, steps=[RATINGS | {"initial": 97}, LIST])
    assert "picked or rated 97 of them" in objections(study)
    walk = walk_of(study, 0).finish()
    listed = recommended(walk)["list"]
    assert len(listed) == 5 and len(set(listed) - walk.run.memory.ratings.keys()) == 3


# Repeats of a block.


def test_a_repeat_learns_from_itself_and_from_before_the_block(study_with):
    rates, asks = RATINGS | {"initial": 4}, ASKS | {"name": "asks"}
    before, after = CHOICES | {"name": "before", "sets": 3}, LIST | {"name": "after"}
    study = study_with(pools=False, steps=[before, block(FEW_OR_MANY, rates, LIST, asks), after])
    walk = walk_of(study, 0)
    for repeat in (1, 2):
        profile = walk.go_to(f"list.{repeat}").run.profile
        picks = picks_of(walk, "before") + picks_of(walk, f"choices.{repeat}")
        rated = [row.item for row in walk.stored(Rating) if row.step == f"ratings.{repeat}"]
        assert [picked for _, picked in profile.choices] == picks
        assert list(profile.ratings) == rated and "mood" not in profile.answers
        stored = json.dumps(walk.run.memory.to_stored())  # As between two requests.
        walk.run.memory = Memory.from_stored(json.loads(stored))
    profile = walk.go_to("after").run.profile
    assert [picked for _, picked in profile.choices] == picks_of(walk)
    assert (len(profile.choices), len(profile.ratings), profile.answers["mood"]) == (15, 8, 30)
    assert set(profile.own_items).isdisjoint(recommended(walk)["list.2"])
