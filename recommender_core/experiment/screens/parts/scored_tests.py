"""Score the questions that have a `correct` answer, which form a test that ends nothing.

The right answer may depend on a person's levels, so the server scores each page as it arrives. The
page itself never holds a right answer, and the person is not told how they did.
"""

from collections.abc import Iterable, Iterator, Mapping

from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.records import Measurement, Row
from recommender_core.experiment.screens.parts.question import PageAnswers

CORRECT = "correct"


def measures_of_test(step: str, questions: Iterable[Question]) -> Iterator[Measure]:
    """Yield the number of right answers in a step, and whether each of them was right."""
    names = [question.name for question in questions if question.correct is not None]
    if names:
        meaning = "How many of the page's questions with a right answer were answered rightly"
        yield Measure(name=f"{step}.{CORRECT}", step=step, meaning=meaning)
    for name in names:
        yield Measure(
            name=f"{step}.{CORRECT}.{name}",
            step=step,
            type="choice",
            options=("no", "yes"),
            meaning=f"Whether the answer to {name} was right",
        )


def score_rows_of_test(answers: PageAnswers, levels: Mapping[str, str]) -> list[Row]:
    """Return the values of those measures. A question that was skipped counts as wrong."""
    is_right = {
        asked.question.name: answer == asked.question.correct_answer(levels)
        for asked, answer in answers
        if asked.question.correct is not None
    }
    if not is_right:
        return []
    values = {f"{CORRECT}.{name}": right for name, right in is_right.items()}
    counts = {CORRECT: sum(is_right.values()), **values}
    return [Measurement(measure=name, value=float(count)) for name, count in counts.items()]
