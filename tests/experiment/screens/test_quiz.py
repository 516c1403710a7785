"""A quiz's attempts, and what is stored of them."""

import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import (
    COMPLETED,
    FAILED_COMPREHENSION,
    Answer,
    Event,
    Measurement,
)
from recommender_core.study import load_study
from tests.experiment.screens.examples import EXAMPLES, load_example, study_with
from tests.support.studies import ROOT, Walk


@pytest.fixture
def walk(tmp_path):
    return Walk(load_example(EXAMPLES["quiz"], tmp_path / "quiz")).go_to("tested")


def wrong_answers(walk):
    return [event.term for event in walk.stored(Event) if event.event == "wrong_answer"]


def test_a_second_attempt_passes_and_is_no_failed_attention_check(walk):
    walk.submit(q1="praise")
    html = Renderer(ROOT, str).screen(walk.procedure, walk.run)
    assert "not right: 1 of 2" in html
    assert "Attempt 2 of 2" in html
    person = walk.submit().person
    assert (person.status, person.attention_failed) == (COMPLETED, 0)
    assert (person.comprehension_attempts, person.comprehension_passed) == (2, True)
    assert wrong_answers(walk) == ["paid_for:praise"]
    assert [answer.text for answer in walk.stored(Answer)] == ["time", "two"]
    assert {m.measure: m.value for m in walk.stored(Measurement)} == {"attempts": 2, "correct": 1}


def test_the_last_wrong_attempt_ends_the_study(walk):
    person = walk.submit(q1="praise", q2="one").submit(q2="one").person
    assert (person.status, person.comprehension_passed) == (FAILED_COMPREHENSION, False)
    assert wrong_answers(walk) == ["paid_for:praise", "lists:one", "lists:one"]


def test_a_question_without_a_right_answer_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"`age` in person\.toml has no right answer"):
        load_study(study_with(tmp_path / "s", ['{ type = "quiz", ask = "person" }']))
