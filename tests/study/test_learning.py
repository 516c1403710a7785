"""Test what the methods and the fingerprint say of recommenders that learn or take answers."""

import pandas as pd
import pytest

from recommender_core.experiment.description import Description
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.prose import PAST
from recommender_core.study import load_study
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.recommenders import compare_recommenders, rules_of
from recommender_core.study.learning import has_learning_block
from tests.support.plans import GENDER, IDS, write_study

ANSWER = {"answer": "amount"}
TUNING = """
[[questions]]
name = "amount"
type = "slider"
text = "How much?"
minimum = 0.25
maximum = 1
step = 0.25

[[questions]]
name = "count"
type = "slider"
text = "How many?"
minimum = 10
maximum = 50
step = 10

[[questions]]
name = "kinds"
type = "multiple"
text = "Which?"
options = { drama = "Drama", sci_fi = "Sci-Fi" }
"""
CHOICES, FAVOURITES = {"type": "choices"}, {"type": "favourites"}
ASKING = {"name": "tune", "type": "questions", "ask": ["tuning"]}
TWICE = {"factors": {"part": {"levels": ["a", "b"], "within": True}}}


def study_of(folder, recommender, *steps, **tables):
    items = pd.DataFrame({"item": IDS, "title": IDS, "genres": ["Drama", "Sci-Fi"] * 32})
    start = [{"type": "consent"}, {"type": "questions", "ask": ["about_you"]}, {"type": "assign"}]
    tables = {"steps": [*start, *steps], "factors": {}} | tables
    write_study(folder, items, {"own": recommender}, **tables)
    if "tuning" in str(steps):
        (folder / "questionnaires/tuning.toml").write_text(TUNING)
    return load_study(folder)


def methods_of(study):
    describer = Describer(Description.of(study), PAST)
    shared, _ = compare_recommenders(describer, ["own"])
    return " ".join([*shared, *rules_of(describer)])


def rounds_of(**settings):
    return {"rounds": 2, "steps": [{"type": "list", **settings}]}


@pytest.mark.parametrize(
    ("kind", "steps", "said", "unsaid"),
    [
        (
            "logit",
            [CHOICES, rounds_of(pick=True)],
            "each pick as a choice among its list",
            "binary",
        ),
        ("logit", [CHOICES, rounds_of(react="like", learn=False)], "utility", "anew"),
        ("logit", [FAVOURITES, {"type": "list"}], "favourite as a choice among all", "picked"),
        ("logit", [rounds_of(react="like")], "a dislike with a weight of 0.5", "disliked"),
        ("logit", [rounds_of(react="dislike")], "dislikes by a binary logit", "no reaction"),
        ("logit", [rounds_of(react="rate")], "fractional outcome, with a weight of 4", "likes"),
        ("item_knn", [rounds_of(react=["like", "dislike"])], "a quarter of the scale", "logit"),
        ("random", [rounds_of(react="like")], "had already liked", "no reaction"),
    ],
)
def test_the_methods_say_how_each_reaction_counts(tmp_path, kind, steps, said, unsaid):
    methods = methods_of(study_of(tmp_path, {"type": kind}, *steps))
    assert said in methods and unsaid not in methods


@pytest.mark.parametrize(
    ("settings", "question"),
    [
        ({"rerank": {"type": "diversity", "weight": ANSWER}}, "amount"),
        ({"rerank": {"type": "diversity", "candidates": {"answer": "count"}}}, "count"),
        ({"debias": {"strength": ANSWER}}, "amount"),
        ({"fold_in_penalty": ANSWER}, "amount"),
        ({"only": {"genres": {"answer": "kinds"}}}, "kinds"),
    ],
)
def test_the_methods_name_each_answer_that_a_recommender_takes(tmp_path, settings, question):
    steps = CHOICES, ASKING, {"type": "list"}
    methods = methods_of(study_of(tmp_path, {"type": "logit"} | settings, *steps, **GENDER))
    assert f"the participant's latest answer on “{question}”" in methods


@pytest.mark.parametrize(
    ("settings", "block", "matters"),
    [
        ({}, rounds_of(react="like"), False),
        ({}, rounds_of(react="like") | {"for_each": "part"}, True),
        ({}, rounds_of(pick=True) | {"for_each": "part"}, True),
        ({}, {"for_each": "part", "steps": [{"type": "list", "pick": True}]}, False),
        ({}, {"for_each": "part", "steps": [ASKING, {"type": "list"}]}, False),
        (
            {"fold_in_penalty": ANSWER},
            {"for_each": "part", "steps": [ASKING, {"type": "list"}]},
            True,
        ),
    ],
)
def test_separate_repeats_matter_only_if_a_repeat_teaches(tmp_path, settings, block, matters):
    factors = TWICE if "for_each" in block else {}
    study = study_of(tmp_path, {"type": "logit"} | settings, CHOICES, block, **factors)
    assert has_learning_block(Outline(study.plan), plugins_read_answers=False) == matters
