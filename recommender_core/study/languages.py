"""Gather a language's texts from its file, the questionnaires, the steps and the defaults.

A text's key is dotted, such as `consent.title`. A "gap" is a part of a text, such as {count}, that
the page fills in.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.content.common_texts import COMMON_TEXTS, MEDIA_TEXTS
from recommender_core.experiment.content.texts import (
    GAP,
    Defaults,
    Entry,
    Texts,
    defaults_in,
    flattened,
    has_defaults,
)
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline, answers_in
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.questionnaire import Questionnaire, labels_key
from recommender_core.experiment.screens.debrief.exit import ExitScreen
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.debrief_passages import recommender_key
from recommender_core.experiment.screens.parts.item_notes import note_plugins
from recommender_core.experiment.screens.parts.reactions import ReactionSettings
from recommender_core.experiment.screens.parts.viewing import logs_actions, records_viewing
from recommender_core.experiment.screens.parts.way_back import texts_of_other_panels
from recommender_core.experiment.screens.recommendations.list_settings import (
    CAROUSELS,
    ListSettings,
)
from recommender_core.experiment.screens.screen import OwnText, Screen
from recommender_core.experiment.screens.sequence import Sequence, sequences_of
from recommender_core.experiment.step_types import built_in_texts, screen_types
from recommender_core.experiment.steps import StepSettings
from recommender_core.files.toml_file import read_settings, read_toml
from recommender_core.files.validation import unknown_key
from recommender_core.migrations import StudySource
from recommender_core.models.recommenders.debrief import default_debrief
from recommender_core.models.recommenders.declarations import answers_read
from recommender_core.models.recommenders.plugin import plugin_files
from recommender_core.study.checks.markup import WrittenText

Gaps = dict[str, tuple[str, ...]]
"""For each key that the study knows, the gaps that its text may use."""
_OPEN_SECTIONS = (
    "interventions.",
    "debrief.recommender.",
    "debrief.misled",
    "debrief.explained",
    "displays.",
)
"""Texts whose keys start like this may stay in a file although no step asks for them by name."""
_PASSAGES_WITH_VARIANTS = ("debrief.compared", "debrief.predictions")
"""These passages have default variants such as `debrief.compared_all`, each for one case."""
_OTHER_PLACE_OF_WORDING = {
    "questions": "its questionnaire",
    "questionnaires": "its questionnaire",
    "steps": "study.toml",
}
"""For a section of a language file, where else its texts can be written."""


@cache
def _gaps_of_built_in_texts() -> Gaps:
    return {key: tuple(GAP.findall(str(text["en"]))) for key, text in built_in_texts().items()}


def screens_with_exit(sequences: list[Sequence]) -> list[Screen[Any]]:
    """Return every screen of the experiment and the pilot, followed by the last page."""
    screens = [screen for sequence in sequences for screen in sequence.screens]
    return [*screens, ExitScreen(sequences[0])]


def defaults_in_use(plan: Plan, screens: list[Screen[Any]]) -> Defaults:
    """Return the default texts that these screens may show, with those common to all pages."""
    found: Defaults = dict(COMMON_TEXTS)
    for screen in screens:
        for screen_class in reversed(type(screen).__mro__):
            found |= vars(screen_class).get("defaults", {})
    for name in plan.recommenders:
        if sentences := default_debrief(name, plan.recommenders, plan.recommending):
            found[recommender_key(name)] = sentences
    return found


def unshown_defaults(study: Study, texts: Texts) -> set[str]:
    """Return the keys of defaults that this study never shows, although its screens have them.

    They are the texts for other panels and for features that it does not use, and the variants of
    a passage that the study has worded itself or switched off.
    """
    keys = set(texts_of_other_panels(study.panel, texts)) | set(_texts_of_unused_features(study))
    for general in _PASSAGES_WITH_VARIANTS:
        for key in texts.defaults:
            if key.startswith(f"{general}_") and texts.most_exact(general, key) == general:
                keys.add(key)
    return keys


def _texts_of_unused_features(study: Study) -> Iterator[str]:
    outline = Outline(study.plan)
    settings = [each for variants in outline.variants.values() for each in variants]
    if not study.catalogue.has_descriptions:
        yield from ("card.more", "card.less", "card.close")
    if not any(isinstance(each, ItemSettings) and each.badge for each in settings):
        yield "card.badge"
    if not any(each.layout == CAROUSELS for each in outline.settings_of_type("list")):
        yield from ("recommendations.scroll_back", "recommendations.scroll_on")
    yield from _texts_of_unused_interaction(study, settings)
    in_rounds = [placed for placed in outline.placed if placed.round]
    if all(placed.for_each for placed in in_rounds):
        yield "interface.round"
    if not any(placed.for_each for placed in in_rounds):
        yield "interface.round_of_part"
    repeated_types = {each.step.type for each in outline.placed if each.repeat and not each.round}
    for step_type, screen in screen_types().items():
        if screen.counter and step_type not in repeated_types:
            yield screen.counter


def _texts_of_unused_interaction(study: Study, settings: list[StepSettings]) -> Iterator[str]:
    """Yield the texts for ways of answering, and of responding to answers, that the study lacks."""
    plan = study.plan
    types = {question.type for question in study.questions.values()}
    has_plugin = plugin_files(plan.recommenders, study.folder) or note_plugins(plan)
    lists = [each for each in settings if isinstance(each, ListSettings)]
    may_run_short = (
        any(each.more for each in lists)
        or any(map(answers_read, plan.recommenders.values()))
        or any(any(answers_in(each)) for each in lists)
    )
    is_used_by_start_of_key = {
        "multiple.": "multiple" in types,
        "slider.": "slider" in types,
        "waiting.": has_plugin,
        "reactions.": any(isinstance(each, ReactionSettings) and each.react for each in settings),
        "controls.": any(each.controls for each in lists),
        "recommendations.more": any(each.more for each in lists),
        "recommendations.intro_changing": any(each.can_change for each in lists),
        "recommendations.no_match": may_run_short,
        "recommendations.too_few": may_run_short,
        "compare.too_few": may_run_short,
        "consent.actions": logs_actions(plan),
        "consent.viewing": records_viewing(plan),
        "debrief.compared_by_answers": plan.answer_options,
        "debrief.lists.some_by_answers": plan.answer_options,
    }
    unused = tuple(start for start, is_used in is_used_by_start_of_key.items() if not is_used)
    return (key for key in built_in_texts() if key.startswith(unused))


def texts_in_use(study: Study, language: str) -> dict[str, Entry]:
    """Return all that must be translated into `language`, by key.

    That is the study's own texts in its first language, and the defaults that it shows.
    """
    first = study.texts[study.plan.languages[0]]
    in_use = defaults_in_use(study.plan, screens_with_exit(sequences_of(study.plan)))
    if study.clips:
        in_use |= MEDIA_TEXTS
    unshown = unshown_defaults(study, first)
    shown = {key: text for key, text in in_use.items() if first.entry(key) and key not in unshown}
    return defaults_in(language, shown) | dict(first.entries)


@dataclass
class _Wording:
    """Collect one language's texts, and what the study demands of them."""

    gaps: Gaps
    required: set[str]
    """The keys for which no default stands in."""
    entries: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    """The file from which each entry came."""
    lacking_in_steps: set[str] = field(default_factory=set)
    """The keys of required texts that their step in study.toml does not give."""

    def add(self, key: str, text: Any, file: Path) -> None:
        self.entries[key] = text
        self.files[key] = file


class LanguageReader:
    """A LanguageReader gathers and checks a study's texts, one language at a time."""

    def __init__(self, study: Study, screens: list[Screen[Any]], source: StudySource) -> None:
        self._study = study
        self._screens = screens
        self._source = source
        self._defaults = built_in_texts() | defaults_in_use(study.plan, screens)
        self.written: list[WrittenText] = []
        """The study's own texts that a page may show, in all the languages read so far."""

    def read(self, language: str, problems: list[InputError]) -> Texts:
        """Return the texts in this language. Each faulty text is added to `problems` instead.

        The language file wins over wording that is given elsewhere, so that one file suffices to
        add a language. An InputError is raised if that file is needed and cannot be read.
        """
        path = self._study.folder / "texts" / f"{language}.toml"
        in_file = self._read_file(path, language)
        wording = _Wording(dict(_gaps_of_built_in_texts()), set(self._source.required_texts))
        self._add_questionnaires(wording, language)
        # Twice, because one text, such as a body, can call for others, such as its terms.
        self._add_steps(wording, language, in_file)
        self._add_steps(wording, language, in_file)
        for key, text in in_file.items():
            if key in wording.gaps or key not in self._keys_of_unasked_questionnaires:
                wording.add(key, text, path)

        faulty = set()
        for key, message in self._findings(wording, language):
            problems.append(InputError(message, file=wording.files.get(key, path), place=key))
            faulty.add(key)
        # A faulty text has been reported, and must not trip the checks that follow.
        entries = {key: text for key, text in wording.entries.items() if key not in faulty}
        roles = {own.key: role for role, own in self._own_texts(entries)}
        for key, entry in entries.items():
            if key in wording.gaps:
                texts = entry if isinstance(entry, list) else [entry]
                file, role = wording.files[key], roles.get(key, key)
                self.written += [WrittenText(str(text), file, key, role) for text in texts]
        silent = dict.fromkeys(self._source.silent_texts, "")
        return Texts(language, entries, defaults_in(language, self._defaults) | silent)

    def _read_file(self, path: Path, language: str) -> dict[str, Any]:
        """Return a language file's texts by key. A language with defaults needs no file."""
        if not path.exists():
            if has_defaults(language) and not self._source.required_texts:
                return {}
            if language != self._study.plan.languages[0]:
                command = f"recstudy language {self._study.folder.name} {language}"
                cure = f"Take `{language}` out of `languages`, and run: {command}"
                raise InputError(f"This file is missing. {cure}", file=path)
        return dict(flattened(read_toml(path)))

    def _add_questionnaires(self, wording: _Wording, language: str) -> None:
        """Add the texts that the questionnaires' own files give in this language."""
        first_language = self._study.plan.languages[0]
        for name, questionnaire in self._study.questionnaires.items():
            path = self._study.folder / "questionnaires" / f"{name}.toml"
            for key, given in questionnaire.wordings(name):
                wording.gaps[key] = ()
                wording.required.add(key)
                by_language = given if isinstance(given, dict) else {first_language: given}
                if language in by_language:
                    wording.add(key, by_language[language], path)
            for question in questionnaire.questions:
                if isinstance(question.expected, int):
                    wording.gaps[f"questions.{question.name}.text"] = ("expected",)

    def _add_steps(self, wording: _Wording, language: str, in_file: dict[str, Any]) -> None:
        """Add the texts that the steps in study.toml give in this language, or call for."""
        settings_file = self._study.folder / "study.toml"
        for default_key, own in self._own_texts(wording.entries | in_file):
            if own.gaps is None:
                wording.gaps[own.key] = wording.gaps.get(default_key, ())
            else:
                wording.gaps[own.key] = own.gaps
            if own.required or own.wording:
                wording.required.add(own.key)
            if own.key.startswith("steps.") and own.required and not own.wording:
                wording.lacking_in_steps.add(own.key)
            text = own.wording if isinstance(own.wording, str) else own.wording.get(language)
            if text is not None:
                wording.add(own.key, text, settings_file)

    def _own_texts(self, entries: Mapping[str, Any]) -> Iterator[tuple[str, OwnText]]:
        """Yield each text that a step words for itself, with the key that it stands in for."""
        for screen in self._screens:
            yield from screen.own_texts(entries).items()

    @cached_property
    def _keys_of_unasked_questionnaires(self) -> set[str]:
        """Return the keys whose translations may stay although no step asks their questionnaire."""
        keys: set[str] = set()
        for path in (self._study.folder / "questionnaires").glob("*.toml"):
            if path.stem not in self._study.questionnaires:
                with suppress(InputError):
                    questionnaire = read_settings(path, Questionnaire, [])
                    keys.update(key for key, _ in questionnaire.wordings(path.stem))
        return keys

    def _findings(self, wording: _Wording, language: str) -> Iterator[Finding]:
        """Yield the key and a message for each text that is missing, malformed or unknown."""
        plan = self._study.plan
        entries = wording.entries
        required = wording.required - set(self._source.silent_texts)
        if language == plan.languages[0]:
            # Such a text was never written, so it is not its translation that is missing.
            for key in sorted(wording.lacking_in_steps - entries.keys()):
                required.discard(key)
                wording.files[key] = self._study.folder / "study.toml"
                yield key, "This text is missing. Add it to the step."
        may_be_empty = {own.key for _, own in self._own_texts(entries) if not own.required}
        may_be_empty |= {f"debrief.{passage.name}" for passage in plan.debrief}
        yield from _missing_texts(entries, required, may_be_empty, language)
        yield from _malformed_texts(entries, wording.gaps)
        for key in entries:
            if key not in wording.gaps and not key.startswith(_OPEN_SECTIONS):
                yield key, unknown_key(key, wording.gaps)
        yield from _miscounted_labels(entries, self._study.questionnaires)


def _missing_texts(
    entries: Mapping[str, Any], required: set[str], may_be_empty: set[str], language: str
) -> Iterator[Finding]:
    for key in sorted(required):
        if entries.get(key) or (key in entries and key in may_be_empty):
            continue
        cure = "Add it here"
        if other_place := _OTHER_PLACE_OF_WORDING.get(key.split(".")[0]):
            cure += f", or as `.{language}` in {other_place}"
        yield key, f"The translation into `{language}` is missing. {cure}."


def _malformed_texts(entries: Mapping[str, Any], gaps: Gaps) -> Iterator[Finding]:
    """Check that each entry is a text, or a list of labels, and uses only its own gaps."""
    for key, value in entries.items():
        if key not in gaps or key.startswith("displays."):
            continue
        if key.endswith(".labels"):
            is_list = isinstance(value, list) and all(isinstance(label, str) for label in value)
            if not is_list or len(value) < 2:
                yield key, 'Write a list of texts, such as ["Not at all", "Very much"].'
        elif not isinstance(value, str):
            yield key, "Write a text in quotation marks."
        elif unknown_gaps := set(GAP.findall(value)) - set(gaps[key]):
            offered = ", ".join(f"{{{gap}}}" for gap in dict.fromkeys(gaps[key])) or "none"
            cause = f"the gaps filled in this text are {offered}"
            yield key, f"Remove {{{min(unknown_gaps)}}}: {cause}."
        elif key in built_in_texts() and "item" in gaps[key] and value and "{item}" not in value:
            yield key, "Add {item} where the item's title belongs."


def _miscounted_labels(
    entries: Mapping[str, Any], questionnaires: Mapping[str, Questionnaire]
) -> Iterator[Finding]:
    """Check that each scale has labels for its two ends, or a Likert scale for every point."""
    scales = set()
    for name, questionnaire in questionnaires.items():
        for question in questionnaire.questions:
            if question.type == "likert":
                scales.add((labels_key(name, question), questionnaire.points_of(question)))
            elif question.type == "slider":
                key = f"questions.{question.name}.labels"
                if isinstance(entries.get(key), list) and len(entries[key]) != 2:
                    yield key, f"Label the slider's two ends; there are {len(entries[key])} labels."
    for key, points in sorted(scales):
        labels = entries.get(key)
        if labels and isinstance(labels, list) and len(labels) not in (2, points):
            yield key, f"Label the two ends or all {points} points; there are {len(labels)} labels."
