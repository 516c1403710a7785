"""Let a setting take the participant's own answer, which is written as { answer = "QUESTION" }.

`answer_checks.py` checks before a launch that such a setting can take every possible answer.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError, WrapValidator

from recommender_core.files.settings import Name, Settings
from recommender_core.models.own_code import RecommenderError

_Settings = TypeVar("_Settings", bound=Settings)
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


def _question_of(written: Any) -> str | None:
    """Return the question if this is a FromAnswer. A plug-in's other tables are left alone."""
    if isinstance(written, FromAnswer):
        return written.answer
    is_one = isinstance(written, dict) and len(written) == 1
    return written["answer"] if is_one and isinstance(written.get("answer"), str) else None


def questions_in(written: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the path of keys and the question of each FromAnswer within these settings."""
    if path and (question := _question_of(written)):
        yield path, question
    elif isinstance(written, Settings | dict):
        for key, inner in dict(written).items():
            yield from questions_in(inner, (*path, key))
    elif isinstance(written, list):
        for inner in written:
            yield from questions_in(inner, path)


def plugin_settings_with(settings: Mapping[str, Any], answers: Answers) -> dict[str, Any]:
    """Return a plug-in's settings with the answers filled in, and None for a missing one."""

    def filled(written: Any) -> Any:
        if question := _question_of(written):
            return answers.get(question)
        if isinstance(written, dict):
            return plugin_settings_with(written, answers)
        return list(map(filled, written)) if isinstance(written, list) else written

    return {key: filled(written) for key, written in settings.items()}


def settings_with(settings: _Settings, answers: Answers) -> _Settings:
    """Return built-in settings with the answers filled in.

    An arm is also scored for the people of other arms, who may never be asked its question. For
    them the setting keeps its default.
    """
    filled = {}
    for key, value in settings:
        if not isinstance(value, FromAnswer):
            filled[key] = settings_with(value, answers) if isinstance(value, Settings) else value
        elif value.answer in answers:
            filled[key] = answers[value.answer]
    try:
        return settings.model_validate(filled)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise RecommenderError(
            f"The setting `{error['loc'][0]}` cannot take the answer {error['input']!r:.60}. "
            "Run `recstudy check`, and let the setting allow what the question allowed."
        ) from None
