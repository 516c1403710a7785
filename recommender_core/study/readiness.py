"""Find what lets a study run but would spoil a real launch, such as a placeholder in a text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.content.images import unreadable_images
from recommender_core.experiment.content.texts import GAP, Texts, has_defaults
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import PLACEHOLDER, PROLIFIC, SERVICES, SONA
from recommender_core.experiment.records import COMPLETED, SCREENED_OUT
from recommender_core.experiment.screens.parts.debrief_passages import recommender_key
from recommender_core.experiment.screens.parts.way_back import texts_of_other_panels
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence, sequences_of
from recommender_core.experiment.trained_models import MODEL_FILE, NO_GROUPS, observations_of
from recommender_core.files.catalogue_doubts import catalogue_doubts
from recommender_core.models.recommenders.registry import parity_by_recommender
from recommender_core.study.checks.questions import odd_questions
from recommender_core.study.folders import other_code_in_project
from recommender_core.study.languages import defaults_in_use, screens_with_exit, unshown_defaults
from recommender_core.study.panel_rules import broken_rules
from recommender_core.study.stated_duration import stated_durations

_SHORT_TEXT = 20
"""A text of up to so many characters may well be the same in two languages."""
_TEXTS_ABOUT_THE_PANEL = ("consent.", "closed.", "identify.", "exit.", "debrief.")
_PLACEHOLDER_NOTE = re.compile(rf"{PLACEHOLDER}[^\]]{{0,200}}")


def launch_warnings(study: Study, *, prolific: bool = True) -> Iterator[InputError]:
    """Yield all warnings about the study. With `prolific=False`, skip those about its panel.

    The study may have problems too, so that one run of `check` names everything.
    """
    folder = study.folder
    sequences = sequences_of(study.plan)
    screens = screens_with_exit(sequences)
    if other_code := other_code_in_project(folder):
        yield other_code
    yield from _model_warnings(study)
    yield from study.doubts
    yield from unreadable_images(folder, study.images)
    for name, questionnaire in study.questionnaires.items():
        path = folder / "questionnaires" / f"{name}.toml"
        yield from _in_file(path, odd_questions(study, questionnaire))
    yield from _in_file(folder / "items.csv", catalogue_doubts(study.catalogue))
    if prolific:
        yield from _placeholder_codes(study, exits_of(study, screens))
        yield from _mentions_of_other_panels(study)
        yield from broken_rules(study)
    yield from _understated_durations(study)
    for texts in study.texts.values():
        path = _language_file(study, texts.language)
        defaults = _defaults_shown(study, texts, screens)
        yield from _in_file(path, _placeholders(texts, defaults))
        yield from _in_file(path, _unsuitable_defaults(study, texts, defaults))
        yield from _in_file(path, _recommenders_not_debriefed(texts, sequences[0]))
    yield from _untranslated_texts(study)
    yield from _untranslated_items(study)


def exits_of(study: Study, screens: list[Screen[Any]]) -> set[str]:
    """Return the statuses with which a participant can leave this study."""
    exits = {COMPLETED}
    for screen in screens:
        exits.update(screen.exits)
    for questionnaire in study.questionnaires.values():
        if any(question.can_screen_out for question in questionnaire.questions):
            exits.add(SCREENED_OUT)
    return exits


def _in_file(path: Path, findings: Iterable[Finding]) -> list[InputError]:
    return [InputError(message, file=path, place=place) for place, message in findings]


def _language_file(study: Study, language: str) -> Path:
    return study.folder / "texts" / f"{language}.toml"


def _model_warnings(study: Study) -> Iterator[InputError]:
    """Warn of dropped arms, a pilot without groups, demo models, and training's cautions."""
    if study.dropped_arms:
        message = f"This study runs without the arm {', '.join(study.dropped_arms)}. {NO_GROUPS}"
        yield InputError(message, file=study.folder / MODEL_FILE)
    is_pilot = study.models.choice is None
    if is_pilot and not study.plan.groups and parity_by_recommender(study.plan.recommenders):
        message = (
            "The method `parity` learns from the training users' groups, and a pilot records them "
            "only under [groups]. Add that section for the pilot, or train on other data."
        )
        yield InputError(message, file=study.folder / "study.toml", place="groups")
    for model_type, model in study.models.found.items():
        path = study.folder / study.models.file_of(model_type)
        if model.provenance.simulated:
            message = (
                f"This is a demo model, trained on simulated {observations_of(model_type)}. Train "
                "on real ones with `recstudy train`, or delete the file to collect them in a pilot."
            )
            yield InputError(message, file=path)
        for caution in model.provenance.cautions:
            yield InputError(caution, file=path)


def _placeholder_codes(study: Study, exits: set[str]) -> Iterator[InputError]:
    """Warn if one of these exits still has a placeholder as its completion code."""
    panel = study.panel
    unset = [name for name, way in panel.exits.items() if name in exits and PLACEHOLDER in way]
    if unset:
        owner = panel.name or "the panel"
        message = f"Replace the placeholder codes with {owner}'s: {', '.join(unset)}."
        yield InputError(message, file=study.folder / "study.toml", place=panel.section)


def _mentions_of_other_panels(study: Study) -> Iterator[InputError]:
    """Warn of texts that name Prolific or SONA in a study that runs elsewhere."""
    others = [SERVICES[panel].name for panel in (PROLIFIC, SONA) if panel != study.panel.type]
    for texts in study.texts.values():
        shown = texts.entries.keys() - texts_of_other_panels(study.panel, texts)
        candidates = sorted(key for key in shown if key.startswith(_TEXTS_ABOUT_THE_PANEL))
        for other in others:
            keys = [key for key in candidates if re.search(rf"\b{other}\b", texts.text(key))]
            if keys:
                message = f"{', '.join(keys)}: this study does not run on {other}. Reword them."
                yield InputError(message, file=_language_file(study, texts.language))


def _understated_durations(study: Study) -> Iterator[InputError]:
    """Warn if the consent states a much shorter time than the pages need.

    A longer time is harmless, since `recruit` pays for the time that is stated.
    """
    if not study.fingerprint:  # The study did not load whole, so it cannot be timed.
        return
    for stated in stated_durations(study):
        expected = expected_minutes(study)
        if stated.is_far_below(expected.shortest):
            message = (
                f"This says that the study takes {stated.minutes} minute(s), but its pages need "
                f"{expected}. Correct the time."
            )
            yield InputError(message, file=_language_file(study, stated.language), place=stated.key)


def _defaults_shown(study: Study, texts: Texts, screens: list[Screen[Any]]) -> list[str]:
    """Return the keys under which participants in this language read a default text."""
    keys_in_steps: dict[str, list[str]] = {}
    for screen in screens:
        for default_key, own in screen.own_texts(texts.entries).items():
            keys_in_steps.setdefault(default_key, []).append(own.key)
    unshown = unshown_defaults(study, texts)
    shown = []
    for key in defaults_in_use(study.plan, screens):
        if key in texts.entries or key in unshown or not texts.entry(key):
            continue
        # The default is not shown either if every step that has it words it for itself.
        if not all(own in texts.entries for own in keys_in_steps.get(key, [key])):
            shown.append(key)
    return shown


def _placeholders(texts: Texts, defaults: list[str]) -> Iterator[Finding]:
    for key in (*texts.entries, *defaults):
        for note in _PLACEHOLDER_NOTE.findall(str(texts.entry(key))):
            yield key, f"Replace the placeholder “{' '.join(note.split())}”."


def _unsuitable_defaults(study: Study, texts: Texts, defaults: list[str]) -> Iterator[Finding]:
    """Report shown `defaults` that are in English, or that another language has reworded."""
    if defaults and not has_defaults(texts.language):
        yield defaults[0], f"{len(defaults)} text(s) are shown in English. Add them to this file."
        return
    # In a language without defaults, every entry is a translation and none is a rewording.
    others = [other for other in study.texts.values() if has_defaults(other.language)]
    reworded = [
        key for key in defaults if any(other.entry(key) != other.defaults[key] for other in others)
    ]
    if reworded:
        cause = f"{len(reworded)} text(s) are reworded in another language, but not here"
        yield reworded[0], f"{cause}. Add them, or the languages say different things."


def _recommenders_not_debriefed(texts: Texts, experiment: Sequence) -> Iterator[Finding]:
    """Report each recommender on which the debrief says nothing, or only a default that clashes."""
    keys = {name: recommender_key(name) for name in experiment.recommenders}
    has_own_wording = any(key in texts.entries for key in keys.values())
    for name, key in keys.items():
        if key not in texts or not texts.text(key):
            cause = f"The debrief cannot tell people what the recommender `{name}` did"
            yield key, f"{cause}. Say it here, or as `debrief` under [recommenders]."
        elif has_own_wording and key not in texts.entries:
            cause = f"The debrief has your words for other arms, and a default for `{name}`"
            yield key, f"{cause}. Add yours, and see that its other passages hold for this arm."


def _untranslated_texts(study: Study) -> Iterator[InputError]:
    """Warn of long texts that a further language has copied from the first one."""
    if not study.texts:
        return
    first, *others = study.texts.values()
    for other in others:
        if other.language.split("-")[0] == first.language.split("-")[0]:
            continue  # Any text may be the same in en and en-us.
        copied = [
            key
            for key, text in other.entries.items()
            if text == first.entries.get(key) and len(GAP.sub("", str(text))) > _SHORT_TEXT
        ]
        if copied:
            message = f"{len(copied)} text(s) are still in `{first.language}`. Translate them."
            yield InputError(message, file=_language_file(study, other.language), place=copied[0])


def _untranslated_items(study: Study) -> Iterator[InputError]:
    """Warn of items whose title or description is missing in one of the study's languages."""
    items = study.catalogue.items
    languages = list(study.plan.languages)
    # The column `title` is in the first language that has no column of its own.
    with_own_column = {language for item in items for language in item.titles}
    for language in languages:
        if language not in with_own_column:
            languages.remove(language)
            break
    columns = {
        "title": {item.id: item.titles for item in items},
        "description": {item.id: item.descriptions for item in items},
    }
    for language in languages:
        for column, texts in columns.items():
            lacking = [item for item, given in texts.items() if given and language not in given]
            if lacking:
                message = (
                    f"The translation into `{language}` is missing for {len(lacking)} item(s), "
                    f"such as `{lacking[0]}`. Fill the column {column}_{language}, or drop the "
                    "language."
                )
                yield InputError(message, file=study.folder / "items.csv")
