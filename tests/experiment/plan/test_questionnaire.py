import pytest

from recommender_core.experiment.plan.questionnaire import Questionnaire

QUESTIONS = [
    {"name": "plain"},
    {"name": "reversed", "reverse": True},
    {"name": "short", "reverse": True, "points": 5},
    {"name": "check", "expected": 6},
]


def test_a_score_applies_reverse_keys_and_leaves_out_the_attention_check():
    answers = [("plain", 2), ("reversed", 1), ("short", 3), ("check", 6)]
    assert Questionnaire(score="mean", questions=QUESTIONS).score_of(answers) == 4
    assert Questionnaire(score="sum", questions=QUESTIONS).score_of(answers) == 12
    assert Questionnaire(score="sum", questions=QUESTIONS).score_of(answers[:2]) == 13.5
    assert Questionnaire(questions=QUESTIONS).score_of(answers) is None


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"type": "text", "reverse": True}, '`reverse` needs type = "likert"'),
        ({"type": "choice", "options": {"a": "A"}}, "at least two"),
        ({"type": "choice", "options": {"a": "A", "b": "B"}, "screen_out": ["c"]}, "not among"),
        ({"type": "number", "minimum": 5, "maximum": 5}, "must be below"),
    ],
)
def test_a_question_that_cannot_work_is_refused(question, message):
    with pytest.raises(ValueError, match=message):
        Questionnaire(questions=[{"name": "q", **question}])
