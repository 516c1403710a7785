"""Test that the rules under [recommending] can restore what release 0.2.0 showed.

`shown_by_0.2.0.json` holds what `shown_by` returned under that release, for each of the small
studies in CHANGED and UNCHANGED. Never regenerate it.
"""

import json
from functools import partial
from pathlib import Path

import pytest

from recommender_core.experiment.description import Description
from recommender_core.experiment.prose import PRESENT
from recommender_core.migrations.descriptions import migrate_description
from recommender_core.study import load_study
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.recommenders import compare_recommenders, rules_of
from tests.models.recommenders import small_studies
from tests.models.recommenders.small_studies import (
    ASKS,
    CHOICES,
    FEW_OR_MANY,
    FRESH,
    LIST,
    LOGIT,
    LONG_TAIL,
    PICK,
    RATINGS,
    block,
    plugin,
    recommended,
    walk_of,
)

write_study = partial(small_studies.write_study, studies=Path(__file__).parent / "0.1.0/studies")
EARLIER = json.loads(Path(__file__).with_name("shown_by_0.2.0.json").read_text())
RESTORING = {
    "popularity": "liked",
    "exclude_own_items": False,
    "centre": "midpoint",
    "separate_repeats": False,
}

# The arguments of `write_study`, by the rule under [recommending] that changes what they show.
CHANGED = {
    "popular": ("popularity", {"arm": {"type": "popular"}, "counts": True}),
    "popular_by_column": ("popularity", {"arm": {"type": "popular"}, "column": True}),
    "long_tail": ("popularity", {"arm": LONG_TAIL, "counts": True}),
    "calibration": (
        "popularity",
        {"arm": LOGIT | {"rerank": {"type": "calibration", "on": "popularity"}}, "counts": True},
    ),
    "no_pools": ("exclude_own_items", {"pools": False}),
    "rated": ("exclude_own_items", {"steps": [RATINGS, CHOICES, LIST]}),
    "picked_from_a_list": ("exclude_own_items", {"steps": [CHOICES, PICK, LIST]}),
    "debias": ("centre", {"arm": LOGIT | {"debias": {}}}),
    "choices_in_block": ("separate_repeats", {"steps": [block(FEW_OR_MANY, LIST)]}),
    "answers_in_block": (
        "separate_repeats",
        {"arm": plugin("by_mood"), "steps": [block(LIST, ASKS)]},
    ),
}
UNCHANGED = {
    "two_pools": {"counts": True},
    "long_tail_by_column": {"arm": LONG_TAIL, "column": True},
    "popular_without_counts": {"arm": {"type": "popular"}},
    "long_tail_without_counts": {"arm": LONG_TAIL},
    "no_pools_and_no_picks": {"arm": {"type": "random"}, "pools": False, "steps": [LIST]},
    "ratings_after_the_list": {"steps": [CHOICES, LIST, RATINGS]},
    "fresh_without_pools": {"pools": False, "steps": [CHOICES, FRESH]},
    "fresh_after_a_pick": {"steps": [CHOICES, PICK, FRESH]},
    "a_pick_in_each_repeat": {"steps": [CHOICES, block(PICK)]},
    "named_midpoint": {"arm": LOGIT | {"debias": {"centre": "midpoint"}}},
    "named_population": {"arm": LOGIT | {"debias": {"centre": "population"}}},
    "projection": {"arm": LOGIT | {"debias": {"method": "projection"}}},
    "equal_groups": {"arm": LOGIT | {"debias": {}}, "equal_groups": True},
    "choices_before_block": {"steps": [CHOICES, block(LIST, ASKS)]},
    "list_after_block": {"steps": [block(FEW_OR_MANY), LIST]},
    "plugin_without_answers": {"arm": plugin("by_place"), "steps": [block(LIST, ASKS)]},
}


def shown_by(folder):
    """The study's fingerprint, and every list that three people get."""
    study = load_study(folder)
    walks = [walk_of(study, seed).finish() for seed in range(3)]
    lists = [" ".join(items) for walk in walks for items in recommended(walk).values()]
    return {"fingerprint": study.fingerprint, "lists": lists}


@pytest.mark.parametrize("name", CHANGED)
def test_a_default_changes_lists_and_fingerprint_and_one_line_restores_both(tmp_path, name):
    rule, arguments = CHANGED[name]
    shown = shown_by(write_study(tmp_path / "default", **arguments))
    assert shown["lists"] != EARLIER[name]["lists"]
    assert shown["fingerprint"] != EARLIER[name]["fingerprint"]
    restored = write_study(tmp_path / "restored", **arguments, recommending={rule: RESTORING[rule]})
    assert shown_by(restored) == EARLIER[name]


@pytest.mark.parametrize("name", UNCHANGED)
def test_a_study_that_shows_the_same_keeps_its_fingerprint(tmp_path, name):
    assert shown_by(write_study(tmp_path / name, **UNCHANGED[name])) == EARLIER[name]


def test_a_stored_plan_without_rules_is_described_as_it_ran(tmp_path):
    arm = {"type": "popular"} | {"rerank": {"type": "long_tail"}}
    folder = write_study(
        tmp_path / "study",
        steps=[
            block(FEW_OR_MANY, LIST | {"recommender": "fair"}),
            LIST | {"name": "last", "recommender": "arm"},
        ],
        counts=True,
        recommenders={"arm": arm, "fair": LOGIT | {"debias": {}}},
    )
    stored = json.loads(Description.of(load_study(folder)).to_json())
    del stored["materials"]  # No release that lacked the rules stored these.

    def in_words():
        describer = Describer(migrate_description(json.dumps(stored)), PRESENT)
        shared, own = compare_recommenders(describer, ["arm", "fair"])
        return " ".join([*shared, *own["arm"], *own["fair"], *rules_of(describer)])

    today = in_words()
    del stored["plan"]["recommending"]
    earlier = in_words()
    for says_today, said_earlier in [
        ("ranked by popularity", "ranked by how well the users in the training data liked"),
        ("who rated, used or chose it", "which is not how many people met it"),
        ("weighted by their sizes", "replaced by the midpoint"),
        ("are never recommended", "can be recommended items that they have already"),
        ("learns from its own steps", "including those of earlier rounds"),
    ]:
        assert says_today in today and said_earlier not in today
        assert said_earlier in earlier and says_today not in earlier


def test_best_rated_is_the_earlier_popular(tmp_path):
    shown = shown_by(write_study(tmp_path / "study", arm={"type": "best_rated"}, counts=True))
    assert shown["lists"] == EARLIER["popular"]["lists"]


def test_debias_takes_the_population_centre(tmp_path):
    shown = shown_by(write_study(tmp_path / "study", arm=LOGIT | {"debias": {}}))
    assert shown["lists"] == EARLIER["named_population"]["lists"]
