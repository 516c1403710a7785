"""What lets a study run, but would spoil a real launch."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from recommender_core.errors import InputError
from recommender_core.experiment.content.texts import FIELD, Texts, has_defaults
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import PLACEHOLDER, PROLIFIC, SERVICES, SONA
from recommender_core.experiment.records import COMPLETED, SCREENED_OUT
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.debrief.exit import ExitScreen
from recommender_core.experiment.screens.debrief.passages import recommender_key
from recommender_core.experiment.screens.debrief.way_back import texts_of_other_panels
from recommender_core.experiment.screens.sequence import Sequence, sequences_of
from recommender_core.experiment.trained_models import MODEL_FILE, NO_GROUPS, observations_of
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.catalogue_doubts import catalogue_doubts
from recommender_core.study.checks.questions import odd_questions
from recommender_core.study.languages import defaults_in_use, unshown_variants
from recommender_core.study.panel_rules import broken_rules
from recommender_core.study.released_server import has_released_server
from recommender_core.study.stated_duration import stated_durations

_SHORT_TEXT = 20
_ABOUT_THE_PANEL = ("consent.", "closed.", "identify.", "exit.", "debrief.")


def launch_warnings(study: Study, *, prolific: bool = True) -> Iterator[InputError]:
    """It also takes a study with problems, so that one run of `check` names everything."""
    folder, sequences = study.folder, sequences_of(study.plan)
    screens = [*(screen for each in sequences for screen in each.screens), ExitScreen(sequences[0])]
    yield from _model_warnings(study)
    yield from study.doubts
    for name, questionnaire in study.questionnaires.items():
        for place, message in odd_questions(study, questionnaire):
            yield InputError(message, file=folder / "questionnaires" / f"{name}.toml", place=place)
    for place, message in catalogue_doubts(study.catalogue):
        yield InputError(message, file=folder / "items.csv", place=place)
    if prolific:
        yield from _panel_warnings(study, exits_of(study, screens))
        yield from broken_rules(study)
    yield from _understated_durations(study)
    for texts in study.texts.values():
        path = folder / "texts" / f"{texts.language}.toml"
        for place, message in _text_findings(study, texts, screens):
            yield InputError(message, file=path, place=place)
        for place, message in _debrief_findings(texts, sequences[0]):
            yield InputError(message, file=path, place=place)
    yield from _copied_texts(folder, study.texts)
    # The column `title` is in the first language that has no column of its own.
    own = {language for item in study.catalogue.items for language in item.titles}
    untagged = next((language for language in study.plan.languages if language not in own), None)
    for language in (language for language in study.plan.languages if language != untagged):
        yield from _untranslated(folder, study.catalogue, language)


def exits_of(study: Study, screens: list[Screen[Any]]) -> set[str]:
    """The ways in which this study can end."""
    questions = (q for each in study.questionnaires.values() for q in each.questions)
    screening = [SCREENED_OUT] if any(question.can_screen_out for question in questions) else []
    return {COMPLETED, *screening, *(status for screen in screens for status in screen.exits)}


def _panel_warnings(study: Study, exits: set[str]) -> Iterator[InputError]:
    panel = study.panel
    if unset := [name for name, way in panel.exits.items() if name in exits and PLACEHOLDER in way]:
        owner = panel.name or "the panel"
        message = f"Replace the placeholder codes with {owner}'s: {', '.join(unset)}."
        yield InputError(message, file=study.folder / "study.toml", place=panel.section)
    for texts in study.texts.values():
        shown = texts.entries.keys() - texts_of_other_panels(panel, texts)
        for other in (SERVICES[name].name for name in (PROLIFIC, SONA) if name != panel.type):
            if keys := sorted(key for key in shown if _names_panel(texts, key, other)):
                message = f"{', '.join(keys)}: this study does not run on {other}. Reword them."
                yield InputError(message, file=study.folder / "texts" / f"{texts.language}.toml")


def _understated_durations(study: Study) -> Iterator[InputError]:
    """A longer time than expected is harmless, since `recruit` pays for the time that is stated."""
    for stated in stated_durations(study) if study.fingerprint else ():
        expected = expected_minutes(study)
        if stated.is_far_below(expected.shortest):
            message = (
                f"This says that the study takes {stated.minutes} minute(s), but its pages need "
                f"{expected}. Correct the time."
            )
            path = study.folder / "texts" / f"{stated.language}.toml"
            yield InputError(message, file=path, place=stated.key)


def _names_panel(texts: Texts, key: str, name: str) -> bool:
    return key.startswith(_ABOUT_THE_PANEL) and bool(re.search(rf"\b{name}\b", texts.text(key)))


def _model_warnings(study: Study) -> Iterator[InputError]:
    if study.dropped_arms:
        message = f"This study runs without the arm {', '.join(study.dropped_arms)}. {NO_GROUPS}"
        yield InputError(message, file=study.folder / MODEL_FILE)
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


def _text_findings(
    study: Study, texts: Texts, screens: list[Screen[Any]]
) -> Iterator[tuple[str, str]]:
    """Placeholders, and defaults that stand where the researcher's own wording should."""
    stand_ins: dict[str, list[str]] = {}
    for screen in screens:
        for key, own in screen.own_texts(texts.entries).items():
            stand_ins.setdefault(key, []).append(own.key)
    in_use = {} if has_released_server(study.folder) else defaults_in_use(study.plan, screens)
    unused = {*texts_of_other_panels(study.panel, texts), *unshown_variants(texts)}
    defaults = [
        key
        for key in in_use
        if key not in texts.entries
        and key not in unused
        and texts.entry(key)
        and not all(own in texts.entries for own in stand_ins.get(key, [key]))
    ]
    for key in (*texts.entries, *defaults):
        for note in re.findall(rf"{PLACEHOLDER}[^\]]{{0,200}}", str(texts.entry(key))):
            yield key, f"Replace the placeholder “{' '.join(note.split())}”."
    if defaults and not has_defaults(texts.language):
        yield defaults[0], f"{len(defaults)} text(s) are shown in English. Add them to this file."
        return
    # In a language without defaults, every entry is a translation and none a rewording.
    others = [other for other in study.texts.values() if has_defaults(other.language)]
    reworded = [key for key in defaults if any(t.entry(key) != t.defaults[key] for t in others)]
    if reworded:
        cause = f"{len(reworded)} text(s) are reworded in another language, but not here"
        yield reworded[0], f"{cause}. Add them, or the languages say different things."


def _debrief_findings(texts: Texts, experiment: Sequence) -> Iterator[tuple[str, str]]:
    keys = {name: recommender_key(name) for name in experiment.recommenders}
    for name, key in keys.items():
        if key not in texts or not texts.text(key):
            cause = f"The debrief cannot tell people what the recommender `{name}` did"
            yield key, f"{cause}. Say it here, or as `debrief` under [recommenders]."
        elif key not in texts.entries and any(other in texts.entries for other in keys.values()):
            cause = f"The debrief has your words for other arms, and a default for `{name}`"
            yield key, f"{cause}. Add yours, and see that its other passages hold for this arm."


def _copied_texts(folder: Path, texts: Mapping[str, Texts]) -> Iterator[InputError]:
    languages = list(texts.values())
    for other in languages[1:]:
        first = languages[0]
        # Short texts may well be equal in two languages, and any text in en and en-us.
        if other.language.split("-")[0] != first.language.split("-")[0]:
            same = [k for k, text in other.entries.items() if text == first.entries.get(k)]
            if same := [
                key for key in same if len(FIELD.sub("", str(other.entries[key]))) > _SHORT_TEXT
            ]:
                message = f"{len(same)} text(s) are still in `{first.language}`. Translate them."
                path = folder / "texts" / f"{other.language}.toml"
                yield InputError(message, file=path, place=same[0])


def _untranslated(folder: Path, catalogue: Catalogue, language: str) -> Iterator[InputError]:
    for column in ("title", "description"):
        texts = {item.id: getattr(item, f"{column}s") for item in catalogue.items}
        if lacking := [item for item, given in texts.items() if given and language not in given]:
            message = (
                f"The translation into `{language}` is missing for {len(lacking)} item(s), such as "
                f"`{lacking[0]}`. Fill the column {column}_{language}, or drop the language."
            )
            yield InputError(message, file=folder / "items.csv")
