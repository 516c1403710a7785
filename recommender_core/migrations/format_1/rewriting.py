"""The text of a study.toml of format 2 that declares what one of format 1 implies."""

import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit

from recommender_core.experiment.plan.plan import Step, flat
from recommender_core.migrations.format_1 import reading
from recommender_core.migrations.format_1.comments import Comments
from recommender_core.migrations.format_1.settings import StudyConfig
from recommender_core.study.settings_file.sections import StudyFile

_WIDTH = 100
_NOT_RECORDED = "# With true, time out of focus and pasting are recorded, and the consent says so."
_HEAD = ("format", "title", "languages")
_SECTION_OF_STEP = {"entry": "pages.entry", "survey_1": "pages.survey"}
_ORIGINS = {
    "practice.attempts": "choices.comprehension_attempts",
    "recommendations.length": "recommendations.top",
    "recommendations.ask_each": "pages.each_recommendation",
    "recommendations.ask": "pages.all_recommendations",
    "anchors.display": "displays",
    "anchors.decimals": "displays.decimals",
}


def rewritten(text: str) -> str:
    """`text` must be valid. Every comment is kept, where possible above its setting."""
    return "\n".join(_Rewriter(text).lines()) + "\n"


class _Rewriter:
    def __init__(self, text: str) -> None:
        self._content, self._comments = tomllib.loads(text), Comments(text)
        self._config = StudyConfig.model_validate(self._content)
        self._plan = reading.plan_of(self._config)

    def lines(self) -> Iterator[str]:
        content: dict[str, Any] = self._content | {"format": 2}
        plan = self._plan
        yield from self._comments.take(next(iter(self._content)))
        for key in _HEAD:
            yield from self._setting(key, content[key], key)
        if plan.recommenders:
            yield from ("", *self._comments.take_all("debiasing"), "[recommenders]")
        for name, spec in plan.recommenders.items():
            yield from self._setting(name, {"type": spec.type, **spec.settings})
        # In the plan's order, which names the cells that a live session is balancing.
        yield from self._table("factors", {name: list(v) for name, v in plan.between.items()})
        for step in flat(plan.steps):
            yield from self._step(step)
        for passage in plan.debrief:
            yield from ("", "[[debrief]]")
            for key, value in passage.model_dump(mode="json", exclude_defaults=True).items():
                yield from self._setting(key, value)
        for section, table in content.items():
            if section in StudyFile.model_fields and section not in (*_HEAD, "factors"):
                yield from self._table(section, table)
        yield from ("", _NOT_RECORDED, "[quality]", "record = false")
        left = [*self._without_effect(), *self._comments.take_all()]
        yield from ["", *left] if left else []

    def _table(self, section: str, table: dict[str, Any]) -> Iterator[str]:
        yield from ("", *self._comments.take(section), f"[{section}]")
        for key, value in table.items():
            yield from self._setting(key, value, f"{section}.{key}")

    def _step(self, step: Step) -> Iterator[str]:
        section = _SECTION_OF_STEP.get(step.name, _origin(step.name))
        above = self._comments.take("pages") if step.type == "questions" else []
        above += [] if step.type == "practice" else self._comments.take(section)
        yield from ("", *above, "[[steps]]")
        if step.name != step.type:
            yield from self._setting("name", step.name)
        yield from self._setting("type", step.type)
        if step.when:
            yield from self._setting("when", {name: list(at) for name, at in step.when.items()})
        for key, value in step.settings.items():
            yield from self._setting(key, value, _origin(f"{step.name}.{key}"))

    def _setting(self, key: str, value: Any, origin: str | None = None) -> Iterator[str]:
        yield from self._comments.take(origin) if origin else ()
        line = f"{key} = {_inline(value)}"
        if len(line) > _WIDTH and isinstance(value, list):
            yield from (f"{key} = [", *(f"    {_inline(entry)}," for entry in value), "]")
        else:
            yield line

    def _without_effect(self) -> Iterator[str]:
        for place in reading.settings_of_other_design(self._config):
            section, _, key = place.partition(".")
            if section not in StudyFile.model_fields:
                value = self._content[section][key] if key else self._content[section]
                yield f"# This had no effect: {place} = {_inline(value)}"


def _origin(place: str) -> str:
    """Where format 1 has a step, or a step's setting."""
    step, _, key = place.partition(".")
    section = reading.PLACES.get(f"steps.{step}", f"steps.{step}")
    named = _ORIGINS.get(place) or reading.PLACES.get(f"steps.{place}")
    return named or f"{section}.{key}".rstrip(".")


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_inline(inner)}' for key, inner in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    is_whole = isinstance(value, float) and value.is_integer()
    return tomlkit.item(int(value) if is_whole else value).as_string()
