"""Rewrite the files of a study of format 1 in today's format, and keep every comment."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import Array, Comment, InlineTable, Table

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Step, all_steps
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.catalogue import read_catalogue, write_catalogue
from recommender_core.migrations.format_1.settings import SHARED_SECTIONS, StudyConfig
from recommender_core.migrations.format_1.translating import (
    PLACES,
    SILENT_TEXTS,
    plan_of,
    settings_of_other_kind,
)
from recommender_core.migrations.source import CURRENT_FORMAT

_LINE_WIDTH = 100
_NOTE_ON_RECORDING = (
    "# With true, time out of focus and pasting are recorded, and the consent says so."
)
_SECTION_OF_STEP = {"entry": "pages.entry", "survey_1": "pages.survey"}
_RENAMED_SETTINGS = {
    "practice.attempts": "choices.comprehension_attempts",
    "recommendations.length": "recommendations.top",
    "recommendations.ask_each": "pages.each_recommendation",
    "recommendations.ask": "pages.all_recommendations",
    "anchors.display": "displays",
    "anchors.decimals": "displays.decimals",
}
"""For STEP.KEY in today's format, the place in format 1 whose comments it takes over."""


def rewrite_folder(folder: Path, study: Study) -> list[Path]:
    """Rewrite `folder`, which is a copy of the study's, and return the files that changed.

    study.toml comes last in the list. The other files are right in either format, so the study
    still runs if copying them back is interrupted.
    """
    changed = []
    # Format 1 halves a catalogue without pools, and today's format does not.
    if study.plan.recommenders and not study.catalogue.pools_given:
        write_catalogue(read_catalogue(folder / "items.csv"), folder / "items.csv")
        changed.append(folder / "items.csv")
    # Today's format would show a default passage where format 1 shows nothing.
    passages = _debrief_passages(study)
    for language, texts in study.texts.items():
        silent = [key for key in SILENT_TEXTS if key in passages and key not in texts.entries]
        if silent:
            path = folder / "texts" / f"{language}.toml"
            _add_empty_texts(path, silent)
            changed.append(path)
    settings_file = folder / "study.toml"
    lines = _SettingsRewriter(settings_file.read_text("utf-8-sig")).lines()
    settings_file.write_text("\n".join(lines) + "\n", "utf-8")
    return [*changed, settings_file]


def _debrief_passages(study: Study) -> set[str]:
    """Return the keys of the passages that the study's debrief could show."""
    keys = {f"debrief.{passage.name}" for passage in study.plan.debrief}
    for screen in Sequence(study.plan, EXPERIMENT).screens:
        keys.update(screen.disclosures)
    if len(study.plan.between.get("recommender", ())) > 1:
        keys.add("debrief.compared")
    return keys


def _add_empty_texts(path: Path, keys: list[str]) -> None:
    document: Any = tomlkit.parse(path.read_text("utf-8-sig"))
    for key in keys:
        section, name = key.split(".")
        document[section][name] = ""
    path.write_text(tomlkit.dumps(document), "utf-8")


class _SettingsRewriter:
    """Turn the text of a valid study.toml of format 1 into today's lines.

    Each comment is put above its setting where that is possible, and at the end otherwise.
    """

    def __init__(self, text: str) -> None:
        self._content = tomllib.loads(text)
        self._comments = _Comments(text)
        self._config = StudyConfig.model_validate(self._content)
        self._plan = plan_of(self._config)

    def lines(self) -> Iterator[str]:
        """Yield the lines of the new file."""
        content = self._content
        plan = self._plan
        yield from self._comments.take(next(iter(content)))
        yield from self._setting("format", CURRENT_FORMAT, origin="format")
        yield from self._setting("title", content["title"], origin="title")
        yield from self._setting("languages", content["languages"], origin="languages")
        if plan.recommenders:
            yield from ("", *self._comments.take_section("debiasing"), "[recommenders]")
        for name, spec in plan.recommenders.items():
            yield from self._setting(name, {"type": spec.type, **spec.settings})
        # The factors keep the plan's order, which names the cells that a live session balances.
        factors = {name: list(levels) for name, levels in plan.between.items()}
        yield from self._section("factors", factors)
        for step in all_steps(plan.steps):
            yield from self._step(step)
        for passage in plan.debrief:
            yield from ("", "[[debrief]]")
            for key, value in passage.model_dump(mode="json", exclude_defaults=True).items():
                yield from self._setting(key, value)
        for section, table in content.items():
            if section in SHARED_SECTIONS:
                yield from self._section(section, table)
        yield from ("", _NOTE_ON_RECORDING, "[quality]", "record = false")
        remaining = [*self._notes_on_dropped_settings(), *self._comments.take_rest()]
        if remaining:
            yield from ("", *remaining)

    def _section(self, section: str, table: dict[str, Any]) -> Iterator[str]:
        yield from ("", *self._comments.take(section), f"[{section}]")
        for key, value in table.items():
            yield from self._setting(key, value, origin=f"{section}.{key}")

    def _step(self, step: Step) -> Iterator[str]:
        yield ""
        if step.type == "questions":
            yield from self._comments.take("pages")
        if step.type != "practice":  # The comments of [choices] belong to the choices themselves.
            yield from self._comments.take(_SECTION_OF_STEP.get(step.name, _origin_of(step.name)))
        yield "[[steps]]"
        if step.name != step.type:
            yield from self._setting("name", step.name)
        yield from self._setting("type", step.type)
        if step.when:
            when = {factor: list(levels) for factor, levels in step.when.items()}
            yield from self._setting("when", when)
        for key, value in step.settings.items():
            yield from self._setting(key, value, origin=_origin_of(f"{step.name}.{key}"))

    def _setting(self, key: str, value: Any, origin: str | None = None) -> Iterator[str]:
        """Yield the lines of one setting, below the comments that stood at `origin`."""
        if origin:
            yield from self._comments.take(origin)
        line = f"{key} = {_as_toml(value)}"
        if len(line) > _LINE_WIDTH and isinstance(value, list):
            yield f"{key} = ["
            yield from (f"    {_as_toml(entry)}," for entry in value)
            yield "]"
        else:
            yield line

    def _notes_on_dropped_settings(self) -> Iterator[str]:
        """Yield a comment for each setting of the other kind, so that no value is lost."""
        for place in settings_of_other_kind(self._config):
            section, _, key = place.partition(".")
            if section not in SHARED_SECTIONS:
                value = self._content[section][key] if key else self._content[section]
                yield f"# This had no effect: {place} = {_as_toml(value)}"


def _origin_of(place: str) -> str:
    """Return where format 1 has a step, or a step's setting that is given as STEP.KEY."""
    if place in _RENAMED_SETTINGS:
        return _RENAMED_SETTINGS[place]
    if f"steps.{place}" in PLACES:
        return PLACES[f"steps.{place}"]
    step, _, key = place.partition(".")
    section = PLACES.get(f"steps.{step}", f"steps.{step}")
    return f"{section}.{key}" if key else section


def _as_toml(value: Any) -> str:
    """Return the value as it is written on one line of a TOML file."""
    if isinstance(value, dict):
        entries = ", ".join(f"{key} = {_as_toml(inner)}" for key, inner in value.items())
        return f"{{ {entries} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return tomlkit.item(value).as_string()


class _Comments:
    """Hold a TOML file's comments by the dotted key that each stands above or beside.

    A comment can be taken only once, so that none is written twice.
    """

    def __init__(self, text: str) -> None:
        self._by_key: dict[str, list[str]] = {}
        pending: list[str] = []
        for key, comments in _keys_and_comments(tomlkit.parse(text), prefix=""):
            pending += comments
            if key:
                self._by_key.setdefault(key, []).extend(pending)
                pending = []
        self._by_key[""] = pending

    def take(self, key: str) -> list[str]:
        return self._by_key.pop(key, [])

    def take_section(self, section: str) -> list[str]:
        """Take the comments of a section and of all its keys."""
        keys = [key for key in self._by_key if f"{key}.".startswith(f"{section}.")]
        return [line for key in keys for line in self.take(key)]

    def take_rest(self) -> list[str]:
        return [line for key in list(self._by_key) for line in self.take(key)]


def _keys_and_comments(container: Container, prefix: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each dotted key with the comments beside it. A comment line comes with the key ""."""
    for name, item in container.body:
        if isinstance(item, Comment):
            yield "", [item.trivia.comment.strip()]
        elif name is not None:
            key = prefix + name.key
            beside = [item.trivia.comment.strip()] if item.trivia.comment else []
            if isinstance(item, Array):
                beside += [line.strip() for line in re.findall("#.*", item.as_string())]
            yield key, beside
            if isinstance(item, Table | InlineTable):
                yield from _keys_and_comments(item.value, f"{key}.")
