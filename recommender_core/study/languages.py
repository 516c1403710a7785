"""Gathering a language's texts from its file, the questionnaires, the steps and the defaults."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.content.texts import (
    FIELD,
    Defaults,
    Entry,
    Texts,
    defaults_in,
    flattened,
    has_defaults,
)
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.questionnaire import Questionnaire, labels_key
from recommender_core.experiment.screens.contract import OwnText, Screen
from recommender_core.experiment.screens.debrief.exit import ExitScreen
from recommender_core.experiment.screens.debrief.passages import recommender_key
from recommender_core.experiment.screens.debrief.way_back import texts_of_other_panels
from recommender_core.experiment.screens.frame import FRAME_TEXTS, MEDIA_TEXTS
from recommender_core.experiment.screens.registry import all_screens
from recommender_core.experiment.screens.sequence import sequences_of
from recommender_core.files.toml_file import read_settings, read_toml, unknown_key
from recommender_core.models.recommenders import default_debrief
from recommender_core.study.released_server import has_released_server
from recommender_core.study.settings_file.declaration import Declaration

Gaps = dict[str, tuple[str, ...]]
"""For each key, the gaps that its text may use."""
_OPEN_SECTIONS = (
    "interventions.",
    "debrief.recommender.",
    "debrief.misled",
    "debrief.explained",
    "displays.",
)
"""Texts that may stay in a file although no step asks for them by name."""
_WITH_VARIANTS = ("debrief.compared", "debrief.predictions")
"""Passages with default variants such as `debrief.compared_all`, each for one case."""


@cache
def _built_in() -> Defaults:
    of_screens = {key: text for screen in all_screens() for key, text in screen.defaults.items()}
    return FRAME_TEXTS | MEDIA_TEXTS | of_screens


def default_texts(language: str) -> Texts:
    """For a page whose study can no longer be read."""
    return Texts(language, {}, defaults_in(language, _built_in()))


def defaults_of(screen: Screen[Any]) -> Defaults:
    """With those of its base classes."""
    bases = reversed(type(screen).__mro__)
    return {key: text for base in bases for key, text in vars(base).get("defaults", {}).items()}


def defaults_in_use(plan: Plan, screens: Sequence[Screen[Any]]) -> Defaults:
    """Those that this study's pages may show."""
    found: Defaults = dict(FRAME_TEXTS)
    for screen in screens:
        found |= defaults_of(screen)
    for name in plan.recommenders:
        if sentences := default_debrief(name, plan.recommenders, plan.recommending):
            found[recommender_key(name)] = sentences
    return found


def texts_in_use(study: Study, language: str) -> dict[str, Entry]:
    """To translate: the study's own texts in its first language, and the defaults that it shows."""
    sequences, first = sequences_of(study.plan), study.texts[study.plan.languages[0]]
    if has_released_server(study.folder):  # It has no defaults, and refuses their keys.
        return dict(first.entries)
    screens = [*(screen for each in sequences for screen in each.screens), ExitScreen(sequences[0])]
    in_use = defaults_in_use(study.plan, screens) | (MEDIA_TEXTS if study.clips else {})
    unused = {*texts_of_other_panels(study.panel, first), *unshown_variants(first)}
    shown = {key: text for key, text in in_use.items() if first.entry(key) and key not in unused}
    return defaults_in(language, shown) | dict(first.entries)


def unshown_variants(texts: Texts) -> set[str]:
    """The default variants of a passage that the study has worded itself, or switched off."""
    return {
        key
        for general in _WITH_VARIANTS
        for key in texts.defaults
        if key.startswith(f"{general}_") and texts.most_exact(general, key) == general
    }


def read_language(
    folder: Path,
    language: str,
    declared: Declaration,
    screens: Sequence[Screen[Any]],
    questionnaires: Mapping[str, Questionnaire],
    problems: list[InputError],
) -> Texts:
    """The language file wins over wording given elsewhere, so one file adds a language."""
    plan, path = declared.plan, folder / "texts" / f"{language}.toml"
    written = _written(folder, path, language, declared)
    entries: dict[str, Any] = {}
    sources: dict[str, Path] = {}
    gaps: Gaps = {key: tuple(FIELD.findall(str(text["en"]))) for key, text in _built_in().items()}
    required = set(declared.required_texts)
    for name, questionnaire in questionnaires.items():
        for key, wording in questionnaire.wordings(name):
            gaps[key] = ()
            required.add(key)
            by_language = wording if isinstance(wording, dict) else {plan.languages[0]: wording}
            if language in by_language:
                entries[key] = by_language[language]
                sources[key] = folder / "questionnaires" / f"{name}.toml"
        checks = [q.name for q in questionnaire.questions if isinstance(q.expected, int)]
        gaps |= {f"questions.{check}.text": ("expected",) for check in checks}
    unwritten: set[str] = set()
    # Twice, because one text, such as a body, can call for others, such as its terms.
    for _ in range(2):
        for stands_for, own in _own_texts(screens, entries | written):
            gaps[own.key] = gaps.get(stands_for, ()) if own.gaps is None else own.gaps
            if own.required or own.wording:
                required.add(own.key)
            if own.key.startswith("steps.") and own.required and not own.wording:
                unwritten.add(own.key)
            inline = own.wording if isinstance(own.wording, str) else own.wording.get(language)
            if inline is not None:
                entries[own.key], sources[own.key] = inline, folder / "study.toml"
    unasked = set(_unasked_keys(folder, questionnaires))
    written = {key: text for key, text in written.items() if key in gaps or key not in unasked}
    entries |= written
    sources |= dict.fromkeys(written, path)
    required -= set(declared.silent_texts)
    optional = {own.key for _, own in _own_texts(screens, entries) if not own.required}
    optional |= {f"debrief.{passage.name}" for passage in plan.debrief}
    # In the first language, nothing has been written that could be translated.
    unwritten = unwritten - entries.keys() if language == plan.languages[0] else set()
    sources |= dict.fromkeys(unwritten, folder / "study.toml")
    found = [
        *((key, "This text is missing. Add it to the step.") for key in sorted(unwritten)),
        *_missing(entries, required - unwritten, optional, language),
        *_malformed(entries, gaps),
        *_unknown(written, gaps),
        *_miscounted_labels(entries, questionnaires),
    ]
    problems += [InputError(text, file=sources.get(key, path), place=key) for key, text in found]
    defaults = defaults_in(language, _built_in() | defaults_in_use(plan, screens))
    # A faulty text has been reported, and must not trip the checks that follow.
    entries = {key: text for key, text in entries.items() if key not in dict(found)}
    return Texts(language, entries, defaults | dict.fromkeys(declared.silent_texts, ""))


def _written(folder: Path, path: Path, language: str, declared: Declaration) -> dict[str, Any]:
    if not path.exists() and has_defaults(language) and not declared.required_texts:
        return {}
    if not path.exists() and language != declared.plan.languages[0]:
        cure = f"Take `{language}` out of `languages`, and run: recstudy language {folder.name}"
        raise InputError(f"This file is missing. {cure} {language}", file=path)
    return dict(flattened(read_toml(path)))


def _own_texts(
    screens: Sequence[Screen[Any]], written: Mapping[str, Any]
) -> Iterator[tuple[str, OwnText]]:
    for screen in screens:
        yield from screen.own_texts(written).items()


def _unasked_keys(folder: Path, asked: Mapping[str, Questionnaire]) -> Iterator[str]:
    """A translation may stay when its questionnaire is dropped from the pages."""
    for path in (folder / "questionnaires").glob("*.toml"):
        if path.stem not in asked:
            with suppress(InputError):
                yield from (
                    key for key, _ in read_settings(path, Questionnaire, []).wordings(path.stem)
                )


def _missing(
    entries: Mapping[str, Any], required: set[str], may_be_empty: set[str], language: str
) -> Iterator[Finding]:
    for key in sorted(required):
        if not entries.get(key) and not (key in entries and key in may_be_empty):
            elsewhere = {"questions": "its questionnaire", "steps": "study.toml"}
            other = elsewhere.get(key.split(".")[0].replace("questionnaires", "questions"))
            inline = f", or as `.{language}` in {other}" if other else ""
            yield key, f"The translation into `{language}` is missing. Add it here{inline}."


def _malformed(entries: Mapping[str, Any], gaps: Gaps) -> Iterator[Finding]:
    for key, value in entries.items():
        if key not in gaps or key.startswith("displays."):
            continue
        if key.endswith(".labels"):
            texts = isinstance(value, list) and all(isinstance(label, str) for label in value)
            if not texts or len(value) < 2:
                yield key, 'Write a list of texts, such as ["Not at all", "Very much"].'
        elif not isinstance(value, str):
            yield key, "Write a text in quotation marks."
        elif foreign := set(FIELD.findall(value)) - set(gaps[key]):
            offered = ", ".join(f"{{{gap}}}" for gap in dict.fromkeys(gaps[key])) or "none"
            yield key, f"Remove {{{min(foreign)}}}: the gaps filled in this text are {offered}."
        elif key in _built_in() and "item" in gaps[key] and value and "{item}" not in value:
            yield key, "Add {item} where the item's title belongs."


def _unknown(written: Mapping[str, Any], gaps: Gaps) -> Iterator[Finding]:
    for key in written:
        if key not in gaps and not key.startswith(_OPEN_SECTIONS):
            yield key, unknown_key(key, gaps)


def _miscounted_labels(
    entries: Mapping[str, Any], questionnaires: Mapping[str, Questionnaire]
) -> Iterator[Finding]:
    scales = {
        (labels_key(name, question), questionnaire.points_of(question))
        for name, questionnaire in questionnaires.items()
        for question in questionnaire.questions
        if question.type == "likert"
    }
    for key, points in sorted(scales):
        if entries.get(key) and isinstance(entries[key], list):
            count = len(entries[key])
            if count not in (2, points):
                yield key, f"Label the two ends or all {points} points; there are {count} labels."
