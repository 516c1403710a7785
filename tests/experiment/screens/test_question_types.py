"""Sliders, multiple choices, shuffled options and tests, from the page to the stored rows."""

import re

import pytest
from pydantic import ValidationError

from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.records import Answer, Event, Measurement
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.study.describing.measures import measures_in_words, other_measures_of
from tests.study.test_describing import described, text_of
from tests.support.studies import Walk
from tests.support.surveys import (
    ASSIGN,
    asking,
    choice,
    findings,
    html_of,
    multiple,
    slider,
    survey,
    text,
)

QUESTIONS = {
    "share": slider(labels=["None", "All"]),
    "pets": multiple("cat", "dog", "fish", "newt", at_least=2, at_most=3, correct=["dog", "cat"]),
    "source": choice(
        *("picks", "crowd", "lot", "other"),
        shuffle=True,
        keep_last=["other"],
        correct={"by": "arm", "own": "picks", "all": "crowd"},
    ),
}
VALID = {"q1": "0.5", "q2": "cat|dog", "q3": "picks"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    steps = [ASSIGN, text("note", when={"arm": "own"}), asking(*QUESTIONS, name="test")]
    folder = tmp_path_factory.mktemp("types")
    return survey(folder, steps, QUESTIONS, factors={"arm": ["own", "all"]})


def at_the_test(study, seed=1, arm="own"):
    return Walk(study, seed, arm=arm).go_to("test")


def answers_of(walk):
    return [row.text if row.value is None else row.value for row in walk.stored(Answer)]


def options_shown(walk):
    """Return the label and the value of each option of the shuffled question."""
    found = re.findall(r'name="q3" value="([^"]+)"><span>(\w+)', html_of(walk))
    return {label.lower(): value for value, label in found}


@pytest.mark.parametrize(("sent", "stored"), [("0", 0), ("0.125", 0.125), ("0,5", 0.5), ("١", 1)])
def test_a_slider_stores_its_stop_whether_it_was_moved_or_typed(study, sent, stored):
    walk = at_the_test(study).submit(**VALID | {"q1": sent})
    assert answers_of(walk)[0] == stored


@pytest.mark.parametrize(
    ("field", "sent", "key"),
    [
        ("q1", "", "errors.required"),
        ("q1", "1.125", "slider.type"),
        ("q1", "-0.125", "slider.type"),
        ("q1", "0.3", "slider.type"),
        ("q1", "nan", "errors.number"),
        ("q2", "", "multiple.between"),
        ("q2", "cat", "multiple.between"),
        ("q2", "cat|option-1", "multiple.between"),
        ("q2", "cat|dog|fish|newt", "multiple.between"),
        ("q2", "cat|horse", "errors.invalid"),
    ],
)
def test_an_impossible_answer_is_refused_and_the_others_are_kept(study, field, sent, key):
    walk = at_the_test(study)
    values = VALID | {"q2": "option-1|option-3"} | {field: sent}
    with pytest.raises(Invalid) as refusal:
        walk.submit(**values)
    complaints = refusal.value.complaints
    assert {name: each.text_key for name, each in complaints.items()} == {field: key}
    assert walk.run.memory.answers == {}
    page = html_of(walk, values=values, complaints=complaints)
    assert not re.search(r"\{\w+\}", re.search(r'<p class="error".*', page)[0])
    assert ('value="option-3" checked' if field == "q1" else 'value="0.5"') in page


def test_ticks_are_stored_by_name_in_the_declared_order(study):
    walk = at_the_test(study).submit(**VALID | {"q2": "option-4|option-1"})
    assert answers_of(walk)[1] == "cat|newt"
    assert [m.ticked for m in study.plan.measures if m.question == "pets"] == [
        *QUESTIONS["pets"]["options"]
    ]


def test_shuffled_options_differ_by_person_stay_put_and_are_read_as_shown(study):
    orders = set()
    for seed in range(12):
        walk = at_the_test(study, seed)
        shown = options_shown(walk)
        assert list(shown.items()) == list(options_shown(walk).items())
        assert list(shown.values()) == [f"option-{place}" for place in (1, 2, 3, 4)]
        assert list(shown)[-1] == "other"
        walk.submit(**VALID | {"q3": shown["lot"]})
        assert answers_of(walk)[2] == "lot"
        (event,) = [row for row in walk.stored(Event) if row.event == "options_shown"]
        assert event.term == f"source:{'|'.join(shown)}"
        orders.add(tuple(shown))
    assert len(orders) > 3


@pytest.mark.parametrize(
    ("arm", "pets", "scores"),
    [
        ("own", "dog|cat", (2, 1, 1)),
        ("all", "cat|dog", (1, 1, 0)),
        ("all", "cat|dog|fish", (0, 0, 0)),
    ],
)
def test_a_test_is_scored_by_the_persons_level_and_ends_nothing(study, arm, pets, scores):
    walk = at_the_test(study, arm=arm).submit(**VALID | {"q2": pets})
    stored = {f"test.{row.measure}": row.value for row in walk.stored(Measurement)}
    names = ["test.correct", "test.correct.pets", "test.correct.source"]
    assert stored == dict(zip(names, scores, strict=True))
    assert all(study.plan.measures_named(name) for name in names)
    assert (walk.person.status, walk.person.attention_failed) == ("completed", 0)


def test_the_page_is_the_same_whichever_answer_is_right(study):
    own, other = (html_of(at_the_test(study, arm=arm)) for arm in ("own", "all"))
    without_token = re.compile(r'name="step" value="\d+"')
    assert without_token.sub("", own) == without_token.sub("", other)


def test_a_default_is_not_preselected(tmp_path):
    questions = {"pet": choice("cat", "dog", default="cat"), "share": slider(default=0.5)}
    page = html_of(Walk(survey(tmp_path, [asking(*questions)], questions)).submit())
    assert " checked>" not in page
    assert 'value="0.5"' not in page


def test_the_methods_section_says_how_each_was_asked_and_scored(study):
    *_, d = described(Description.of(study))
    words = text_of(measures_in_words(d, other_measures_of(d, ())))
    assert "on a slider from 0 (“None”) to 1 (“All”), in steps of 0.125" in words
    assert "by selecting two to three of “Cat”, “Dog”, “Fish” and “Newt”" in words
    assert "in a random order for each participant, with “Other” at the end" in words
    assert "right if it was “Picks” with the own arm and “Crowd” with the all arm" in words


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"type": "slider", "minimum": 0}, "needs `minimum` and `maximum`"),
        (slider(step=0.3), "do not lead from"),
        (slider(step=5), "do not lead from"),
        (slider(0, 1e6, 1), "10,000 steps"),
        (slider(default=0.3), "in steps of 0.125"),
        (slider(correct=True), "must be a number"),
        (multiple("a"), "at least two"),
        (multiple("a", "b", at_most=3), "cannot exceed"),
        (multiple("a", "b", at_least=2, at_most=1), "cannot be above"),
        (multiple("a", "b", at_least=1, default=[]), "a list of 1 to 2"),
        (multiple("a", "b", correct=["c"]), "some of the options"),
        (choice("a", "b", default="c"), "one of the options"),
        (choice("a", "b", default="a", screen_out=["a"]), "screens people out"),
        (choice("a", "b", correct={"by": "arm", "x": "a", "y": "c"}), "one of the options"),
        (choice("a", "b", correct="a", expected="a"), "Remove one"),
        (choice("a", "b", keep_last=["a"]), "needs shuffle"),
        ({"type": "number", "default": 1.5}, "a whole number"),
        ({"type": "text", "default": "a"}, "`default` needs"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Question(name="asked", **settings)


BOXES = "".join(f'<input type="checkbox" name="pets" value="{pet}">' for pet in ("cat", "dog"))


def own_page(markup):
    steps = [{"type": "page", "template": "own", "ask": ["pets"]}]
    return {"steps": steps, "files": {"pages/own.html": f"<p>{markup}</p>"}}


def test_an_own_page_takes_checkboxes_and_keeps_them_after_a_refusal(tmp_path):
    study = survey(tmp_path, questions={"pets": multiple("cat", "dog")}, **own_page(BOXES))
    walk = Walk(study).submit()
    assert html_of(walk, values={"q1": "option-1|option-2"}).count('checked=""') == 2
    assert answers_of(walk.submit(q1="option-2|option-1")) == ["cat|dog"]


@pytest.mark.parametrize(
    ("question", "markup", "message"),
    [
        (multiple("cat", "dog"), BOXES.replace("checkbox", "radio"), "one checkbox for each"),
        (multiple("cat", "dog", shuffle=True), BOXES, "cannot be shuffled"),
        (slider(), '<input type="range" name="pets">', 'min="0" max="1" step="0.125"'),
        (slider(), '{{ item("i1") }}', "items.csv"),
    ],
)
def test_an_own_page_must_fit_its_questions(tmp_path, question, markup, message):
    assert message in findings(tmp_path, questions={"pets": question}, **own_page(markup)).errors
