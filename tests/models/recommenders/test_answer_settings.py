"""Test settings that take a participant's answer: their lists, their checks and their debrief."""

from dataclasses import replace

import pytest

from recommender_core.errors import InputErrors
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.recommenders.answer_checks import PossibleAnswers, answer_problems
from recommender_core.models.recommenders.answer_settings import FromAnswer
from recommender_core.models.recommenders.debrief import default_debrief
from recommender_core.models.recommenders.declarations import answers_read
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.registry import is_same_for_everybody, needs
from recommender_core.models.recommenders.shared_inputs import SharedInputs
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import catalogue_of, specs_of

ANSWER = {"answer": "mine"}
NUMBERS = {
    "weight": (lambda x: {"rerank": {"type": "diversity", "weight": x}}, 0.0, 0.9),
    "candidates": (lambda x: {"rerank": {"type": "long_tail", "candidates": x}}, 6.0, 70.0),
    "strength": (lambda x: {"debias": {"strength": x}}, 0.0, 2.5),
    "penalty": (lambda x: {"debias": {}, "fold_in_penalty": x}, 0.1, 90.0),
}
FILMS = catalogue_of(
    genres=["Sci-Fi|Drama", "Comédie", "Drama", "Children's", "R&B", "1.5", "15"],
    rank=list("7654321"),
)
FILTERED = {"type": "column", "column": "rank", "only": {"genres": ANSWER}}


@pytest.mark.parametrize("arm", ["arm", "placebo"])
@pytest.mark.parametrize("setting", NUMBERS)
def test_an_answer_gives_the_list_of_that_number_and_reaches_nobody_else(
    inputs, profile, setting, arm
):
    table, *numbers = NUMBERS[setting]

    def arms(value):
        placebo = {"type": "placebo", "of": "arm"}
        return Recommenders(specs_of(arm={"type": "logit"} | table(value), placebo=placebo), inputs)

    shared = arms(ANSWER)
    assert answers_read(shared.specs["arm"]) == {"mine"}
    people = [shared.for_person(replace(profile, answers={"mine": n}), 1) for n in numbers]
    lists = [person.ranking(arm, 5).items for person in people]
    assert lists == [arms(n).for_person(profile, 1).ranking(arm, 5).items for n in numbers]
    assert lists[0] != lists[1]


def test_who_was_never_asked_gets_the_default_and_an_impossible_answer_pauses(inputs, profile):
    reranked = {"type": "logit", "rerank": {"type": "diversity"}}
    own = {"type": "logit", "rerank": {"type": "diversity", "weight": ANSWER}}
    arms = Recommenders(specs_of(own=own, default=reranked), inputs)
    person = arms.for_person(profile, 1)
    assert person.ranking("own", 5).items == person.ranking("default", 5).items
    with pytest.raises(RecommenderError, match="`weight` cannot take the answer 7"):
        arms.for_person(replace(profile, answers={"mine": 7.0}), 1).ranking("own", 5)


def test_a_plugin_gets_the_answers_in_its_settings(inputs, write):
    write(
        "plugins/mine.py",
        """
        def score(profile, items, context):
            assert context.settings["kept"] == {"answer": 1, "other": 2}
            return [context.settings["deep"]["sizes"][0] or -1] * len(items)
        """,
    )
    settings = {"deep": {"sizes": [ANSWER]}, "kept": {"answer": 1, "other": 2}}
    arms = Recommenders(specs_of(arm={"type": "plugins/mine.py:score", **settings}), inputs)
    for answers, score in [({"mine": 3.0}, 3), ({"mine": 4.0}, 4), ({}, -1)]:
        assert arms.for_person(Profile(answers=answers), 1).ranking("arm", 1).scores[0] == score


@pytest.mark.parametrize(
    ("answers", "listed"),
    [
        ({"mine": "sci_fi"}, "a"),
        ({"mine": "scifi|comedie"}, "ab"),
        ({"mine": "drama|childrens|r_and_b"}, "acde"),
        ({"mine": "1_5"}, "f"),
        ({"mine": "15"}, "g"),
        ({"mine": "western"}, ""),
        ({"mine": ""}, "abcdefg"),
        ({}, "abcdefg"),
    ],
)
def test_a_filter_keeps_the_items_with_a_ticked_option(tmp_path, answers, listed):
    specs = specs_of(arm=FILTERED, all={"type": "column", "column": "rank"})
    arms = Recommenders(specs, SharedInputs(FILMS, FILMS.ids, tmp_path))
    person = arms.for_person(Profile(answers=answers), 1)
    assert "".join(person.ranking("arm", 3).items) == listed
    shelf = {"genres": FromAnswer(answer="mine")}
    assert "".join(person.ranking("all", 3, only=shelf).items) == listed


def test_every_item_has_a_rank_and_the_unlisted_come_last(tmp_path):
    arms = Recommenders(specs_of(arm=FILTERED), SharedInputs(FILMS, FILMS.ids, tmp_path))
    person = arms.for_person(Profile(answers={"mine": "drama"}, likes=["b"]), 1)
    assert person.scores_and_ranks("arm", "abcd", 2, ["a"]) == [(7, 6), (6, 7), (5, 1), (4, 2)]


def slider(lowest, highest, **more):
    return PossibleAnswers("number", lowest, highest, **more)


def logit(setting):
    return {"type": "logit"} | NUMBERS[setting][0](ANSWER)


@pytest.mark.parametrize(
    ("table", "possible", "key", "message"),
    [
        (logit("weight"), slider(0, 1), None, None),
        (logit("weight"), slider(0, 100), "rerank.weight", "at most 1, and `mine` allows 100"),
        (logit("weight"), PossibleAnswers("number"), "rerank.weight", "has no minimum"),
        (logit("weight"), slider(0, 1, may_be_missing=True), "rerank.weight", "a `default`"),
        (logit("weight"), PossibleAnswers("multiple"), "rerank.weight", "takes a number"),
        (logit("strength"), slider(-1, 1), "debias.strength", "at least 0, and `mine` allows -1"),
        (logit("penalty"), slider(0, 9), "fold_in_penalty", "at least 0.001"),
        (logit("candidates"), slider(2, 99, is_whole=True), None, None),
        (logit("candidates"), slider(2, 99), "rerank.candidates", "whole number"),
        (logit("weight"), None, "rerank.weight", "no question `mine`. Did you mean `mines`?"),
        ({"type": "plugins/a.py:b", "a": {"b": ANSWER}}, None, "a.b", "no question `mine`"),
        (FILTERED, None, "only.genres", "no question `mine`"),
        (FILTERED, PossibleAnswers("multiple", options=("sci_fi", "drama")), None, None),
        (FILTERED, PossibleAnswers("choice", options=("dramas",)), "only.genres", "“Drama”"),
        (FILTERED, slider(0, 1), "only.genres", "the names of options"),
    ],
)
def test_check_names_an_answer_that_the_setting_cannot_take(table, possible, key, message):
    questions = {"mine": possible} if possible else {"mines": slider(0, 1)}
    findings = dict(answer_problems(specs_of(arm=table), FILMS, questions))
    assert list(findings) == ([f"recommenders.arm.{key}"] if key else [])
    assert all(message in text for text in findings.values())


@pytest.mark.parametrize(
    "table",
    [
        {"debias": {"method": "parity", "strength": ANSWER}},
        {"debias": {"method": "parity"}, "fold_in_penalty": ANSWER},
    ],
)
def test_what_parity_is_trained_for_cannot_be_an_answer(inputs, table):
    with pytest.raises(InputErrors, match="cannot take an answer"):
        Recommenders(specs_of(arm={"type": "logit"} | table), inputs)


def test_what_follows_from_a_declaration_allows_for_any_answer():
    specs = specs_of(debiased=logit("strength"), filtered=FILTERED)
    assert "groups" in needs("debiased", specs)
    assert not is_same_for_everybody(specs["filtered"])
    assert "such as a gender. How strongly" in default_debrief("debiased", specs)["en"]
    assert "that you had selected" in default_debrief("filtered", specs)["en"]
