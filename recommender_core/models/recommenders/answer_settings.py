"""Let a setting take the participant's own answer, which is written as { answer = "QUESTION" }.

This module defines such a setting. `own_settings.py` fills in one participant's answers, and
`answer_checks.py` checks beforehand that the setting can take every possible answer.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, WrapValidator

from recommender_core.files.settings import Name, Settings

Answers = Mapping[str, float | str]
"""Answers are by the question's name. Several ticked options are joined by "|"."""


class FromAnswer(Settings):
    """This setting takes the participant's latest answer to a question."""

    answer: Name
    """This names the question."""


def is_from_answer(written: object) -> bool:
    """Tell whether a value is meant as a FromAnswer, either as written or once validated."""
    return isinstance(written, FromAnswer) or (isinstance(written, dict) and "answer" in written)


def or_answer(plain_type: Any, written_as: Any = None) -> WrapValidator:
    """Return the annotation for a setting that is either of `plain_type` or a FromAnswer.

    A plain union would report each mistake twice, once for each of its members. `written_as` is
    the type that editors are told, if that differs.
    """
    plain = TypeAdapter(plain_type)

    def validate(written: Any, _validate_union: Any) -> Any:
        if is_from_answer(written):
            return FromAnswer.model_validate(written)
        return plain.validate_python(written)

    return WrapValidator(validate, json_schema_input_type=(written_as or plain_type) | FromAnswer)


def number_or_answer(kind: type, lowest: float, highest: float) -> WrapValidator:
    """Return the annotation for a number within these limits, which may come from an answer."""
    return or_answer(Annotated[kind, Field(ge=lowest, le=highest, allow_inf_nan=False)])


def known_number(setting: float | FromAnswer) -> float:
    """Return the number of a setting whose answer has been filled in."""
    assert not isinstance(setting, FromAnswer)
    return setting


def options_in(answer: float | str | None) -> list[str]:
    """Return the names of the options that an answer ticks, which may be none."""
    return [option for option in str(answer or "").split("|") if option]


def questions_in(written: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the path of keys and the question of each FromAnswer in nested tables of settings."""
    if isinstance(written, Settings):
        written = dict(written)
    if isinstance(written, list):
        written = {str(place): entry for place, entry in enumerate(written)}
    if not isinstance(written, dict):
        return
    if path and written.keys() == {"answer"} and isinstance(written["answer"], str):
        yield path, written["answer"]
        return
    for key, inner in written.items():
        yield from questions_in(inner, (*path, key))
