"""Each debrief is true of the person who reads it."""

import pytest
from bs4 import BeautifulSoup

from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Condition
from recommender_core.experiment.screens.parts.debrief_passages import Draws, leavers_debrief
from recommender_core.study import load_study
from tests.experiment.screens.examples import CHOICES, study_with
from tests.support.studies import ROOT, Walk

ARMS = """
[recommenders]
first = { type = "logit", debrief = { en = "It was the first.", de = "Das erste." } }
second = { type = "random", debrief = { en = "It was the second.", de = "Das zweite." } }
"""
THIRD = 'third = { type = "random", debrief = { en = "It was the third.", de = "Das dritte." } }\n'
BETWEEN = '[factors]\nrecommender = ["first", "second"]\n'
WITHIN = '[factors]\nrecommender = { levels = ["first", "second"], within = true }\n'
LIST = '{ type = "list" }'
BLOCK = '{ for_each = "recommender", steps = [{ type = "list" }] }'
TWO_OF_THREE = '{ type = "compare", lists = ["first", "second", "third"], show = 2 }'
FIXED = [
    f'{{ name = "of_{arm}", type = "list", recommender = "{arm}" }}' for arm in ("first", "second")
]


def study_of(tmp_path, steps, tables, files=None):
    return load_study(study_with(tmp_path / "study", [CHOICES, *steps], tables, files=files))


def last_page(walk):
    html = Renderer(ROOT, lambda study, image: image).screen(walk.procedure, walk.run)
    return BeautifulSoup(html, "html.parser").main


def named_lists(walk):
    return {name.text: name.find_next("p").text for name in last_page(walk)("h3")}


def recommenders_stored(walk):
    conditions = walk.stored(Condition)
    return [row.level for row in conditions if row.factor == "recommender"]


@pytest.mark.parametrize(
    ("steps", "tables", "sentence"),
    [
        ([LIST], BETWEEN, "Chance decided which you saw."),
        ([BLOCK], WITHIN, "You saw each of them, and chance decided their order."),
        ([TWO_OF_THREE], THIRD, "Chance decided which you saw, and in what order."),
        (FIXED, "", "You saw each of them."),
    ],
)
def test_it_says_only_what_chance_did_decide(tmp_path, steps, tables, sentence):
    walk = Walk(study_of(tmp_path, steps, ARMS + tables)).finish()
    paragraphs = [paragraph.text for paragraph in last_page(walk)("p")]
    assert f"We compare several ways of making recommendations. {sentence}" in paragraphs


def test_someone_who_saw_no_list_reads_of_no_comparison(tmp_path):
    offered = '{ type = "list", when = { offer = "yes" } }'
    study = study_of(tmp_path, [offered], f'{ARMS}{BETWEEN}offer = ["yes", "no"]')
    assert "which you saw" not in last_page(Walk(study, offer="no").finish()).text
    assert "which you saw" in last_page(Walk(study, offer="yes").finish()).text


def test_a_studys_own_words_on_the_comparison_stand(tmp_path):
    own = {"texts/en.toml": 'debrief.compared = "Our own words."'}
    text = last_page(Walk(study_of(tmp_path, [BLOCK], ARMS + WITHIN, own)).finish()).text
    assert "Our own words." in text and "We compare" not in text


def test_lists_side_by_side_are_named_as_on_their_page(tmp_path):
    study = study_of(tmp_path, [TWO_OF_THREE], ARMS + THIRD)
    pairs = set()
    for seed in range(8):
        walk = Walk(study, seed).finish()
        left, right = recommenders_stored(walk)
        assert named_lists(walk) == {
            "List A": f"It was the {left}.",
            "List B": f"It was the {right}.",
        }
        pairs.add((left, right))
    assert len(pairs) > 2


def test_lists_that_came_one_after_another_are_numbered(tmp_path):
    study = study_of(tmp_path, [BLOCK], ARMS + WITHIN)
    for seed in range(4):
        walk = Walk(study, seed).finish()
        earlier, later = recommenders_stored(walk)
        assert named_lists(walk) == {
            "List 1 of 2": f"It was the {earlier}.",
            "List 2 of 2": f"It was the {later}.",
        }


def test_a_single_list_needs_no_name(tmp_path):
    walk = Walk(study_of(tmp_path, [LIST], ARMS + BETWEEN), recommender="second").finish()
    assert not named_lists(walk) and "It was the second." in last_page(walk).text


LIE = """
[factors]
story = ["honest", "false"]

[[debrief]]
name = "lie"
when = { story = "false" }
text = { en = "That was not true.", de = "Das stimmte nicht." }
"""
STORY = '{ type = "text", when = { story = "false" }, text = "A story." }'
QUIZ = '{ type = "quiz", ask = "rules" }'


def failing_the_quiz(study, **forced):
    walk = Walk(study, **forced).go_to("quiz").submit(q1="praise").submit(q1="praise")
    assert walk.person.status == "failed_comprehension"
    return last_page(walk).text


def test_whoever_is_sent_away_after_a_deception_is_debriefed(tmp_path):
    study = study_of(tmp_path, [STORY, QUIZ], LIE)
    deceived = failing_the_quiz(study, story="false")
    assert "That was not true." in deceived and "What this study was about" in deceived
    assert "What this study was about" not in failing_the_quiz(study, story="honest")


def test_whoever_is_sent_away_before_it_is_told_of_no_lie(tmp_path):
    study = study_of(tmp_path, [QUIZ, STORY], LIE)
    assert "That was not true." not in failing_the_quiz(study, story="false")


def test_a_cover_story_for_everybody_is_taken_back(tmp_path):
    passage = '[[debrief]]\nname = "cover"\ntext = { en = "We made it up.", de = "Erfunden." }'
    study = study_of(tmp_path, ['{ type = "text", text = "A story." }', QUIZ], passage)
    assert "We made it up." in failing_the_quiz(study)


def test_in_courses_only_those_who_read_the_false_note_are_told_of_it(courses):
    sequence, texts = Walk(courses).procedure.sequence, courses.texts["en"]
    misled = {"recommender": "biased", "intervention": "yes"}
    note = next(step.name for step in sequence.steps if step.type == "text")
    assert leavers_debrief(sequence, texts, {}, "consent", Draws()) == []
    assert leavers_debrief(sequence, texts, misled, "choices", Draws()) == []
    assert "debrief.misled" in leavers_debrief(sequence, texts, misled, note, Draws())
    told_the_truth = misled | {"recommender": "debiased"}
    assert "debrief.misled" not in leavers_debrief(sequence, texts, told_the_truth, note, Draws())
