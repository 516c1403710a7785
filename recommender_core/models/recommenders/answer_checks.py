"""Check that each setting which takes an answer can take every answer to its question."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from pydantic import ValidationError

from recommender_core.errors import Finding, nearest_name
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import Settings
from recommender_core.models.recommenders.answer_settings import FromAnswer, questions_in
from recommender_core.models.recommenders.catalogue_columns import default_pool
from recommender_core.models.recommenders.declarations import Specs
from recommender_core.models.recommenders.filters import Only, values_meant_by
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.models.recommenders.registry import settings_of

_VERY_LARGE = 1e9


class PossibleAnswers(NamedTuple):
    """PossibleAnswers says what a question can be answered with."""

    kind: Literal["number", "choice", "multiple", "text"]
    """Likert questions and sliders give a "number" too."""
    lowest: float = -math.inf
    highest: float = math.inf
    is_whole: bool = False
    options: tuple[str, ...] = ()
    may_be_missing: bool = False
    """The question is optional, and has no default."""


Questions = Mapping[str, PossibleAnswers]


def answer_problems(specs: Specs, catalogue: Catalogue, questions: Questions) -> Iterator[Finding]:
    """Yield the place and a message for each answer that a recommender cannot take."""
    for name, spec in specs.items():
        findings = list(filter_answer_problems(spec.only, catalogue, questions))
        if is_plugin(spec.type):  # Only its author knows which answers it can take.
            findings += [
                (".".join(path), _unknown(question, questions))
                for path, question in questions_in(spec.settings)
                if question not in questions
            ]
        elif (settings := settings_of(spec)) is not None:
            findings += _number_problems(settings, "", questions)
        if spec.rerank:
            findings += _number_problems(spec.rerank, "rerank.", questions)
        for key, message in findings:
            yield f"recommenders.{name}.{key}", message


def filter_answer_problems(
    only: Only, catalogue: Catalogue, questions: Questions
) -> Iterator[Finding]:
    """Check that each option of a filter's question stands for a value that some item has."""
    for column, wanted in only.items():
        if not isinstance(wanted, FromAnswer):
            continue
        key, question = f"only.{column}", wanted.answer
        if question not in questions:
            yield key, _unknown(question, questions)
        elif questions[question].kind not in ("choice", "multiple"):
            cure = 'Name a question with type = "choice" or "multiple".'
            yield key, f"A filter takes the names of options, and `{question}` has none. {cure}"
        else:
            for message in _unmatched_options(question, questions[question], column, catalogue):
                yield key, message


def _unmatched_options(
    question: str, possible: PossibleAnswers, column: str, catalogue: Catalogue
) -> Iterator[str]:
    spelling = {
        part.casefold(): part
        for item in default_pool(catalogue)
        for part in catalogue.parts_of_cell(item, column)
    }
    if not spelling:  # `filter_problems` reports a missing or empty column.
        return
    for option in possible.options:
        if not values_meant_by(option, spelling):
            nearest = nearest_name(option, spelling, however_far=True) or next(iter(spelling))
            yield (
                f"`{question}` has the option `{option}`, but no item that can be recommended has "
                f"that as its `{column}`. Name the option after a value, such as "
                f"“{spelling[nearest]}”, or remove it. An empty answer is no filter."
            )


def _number_problems(settings: Settings, prefix: str, questions: Questions) -> Iterator[Finding]:
    for key, value in settings:
        if isinstance(value, FromAnswer):
            if message := _number_problem(settings, key, value.answer, questions):
                yield prefix + key, message
        elif isinstance(value, Settings):
            yield from _number_problems(value, f"{prefix}{key}.", questions)


def _number_problem(
    settings: Settings, key: str, question: str, questions: Questions
) -> str | None:
    """Try the setting with the question's extreme answers, and with a fraction if it allows one."""
    if question not in questions:
        return _unknown(question, questions)
    possible = questions[question]
    if possible.kind != "number":
        return f"This takes a number, which `{question}` does not give. Name a slider."
    if possible.may_be_missing:
        return f"`{question}` is optional, so this may get no number. Give it a `default`."
    lowest, highest = max(possible.lowest, -_VERY_LARGE), min(possible.highest, _VERY_LARGE)
    tried = [lowest, highest]
    if not possible.is_whole:
        tried.append((lowest + min(math.floor(lowest) + 1, highest)) / 2)
    for answer in tried:
        try:
            settings.model_validate(dict(settings) | {key: answer})
        except ValidationError as invalid:
            return _refusal(question, answer, invalid.errors()[0].get("ctx", {}))
    return None


def _refusal(question: str, answer: float, limits: Mapping[str, float]) -> str:
    """Explain why a number was refused. `limits` holds the one that pydantic found broken."""
    if "ge" in limits:
        allowed = f"allows {answer:g}" if answer > -_VERY_LARGE else "has no minimum"
        cure = "Raise its `minimum`."
        return f"This must be at least {limits['ge']:g}, and `{question}` {allowed}. {cure}"
    if "le" in limits:
        allowed = f"allows {answer:g}" if answer < _VERY_LARGE else "has no maximum"
        cure = "Lower its `maximum`."
        return f"This must be at most {limits['le']:g}, and `{question}` {allowed}. {cure}"
    return f"This takes a whole number, and `{question}` allows fractions. Give it whole steps."


def _unknown(question: str, questions: Questions) -> str:
    meant = nearest_name(question, questions)
    cure = f"Did you mean `{meant}`?" if meant else "Add it to a questionnaire that a step asks."
    return f"The study asks no question `{question}`. {cure}"
