"""Fill in and check the note under a recommended item, which is a label or an explanation.

A note has gaps. {because} becomes the title of the person's own item that led to this one, {match}
becomes a percentage, and any other gap names a column of the catalogue. A plug-in can write the
notes instead, which `plugin_notes` is for.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidatorFunctionWrapHandler, WrapValidator

from recommender_core.errors import Finding, nearest_name
from recommender_core.experiment.content.texts import GAP, fill
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import Facts, Narrator, Unremarkable
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.prose import joined, quoted, sentence
from recommender_core.experiment.screens.parts.plugin_notes import FROM, PluginNote
from recommender_core.experiment.screens.screen import OwnText
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.files.catalogue import COLUMNS, RECOMMENDATION, Catalogue
from recommender_core.files.settings import Wording
from recommender_core.models.recommenders.ranker import ParticipantRanker
from recommender_core.models.recommenders.registry import reads

NOTE = "recommendations.note"
"""This is the key under which a screen finds its step's note."""
BECAUSE = "because"
MATCH = "match"
_MOST_ENTRIES_QUOTED = 7
_WORDING: TypeAdapter[Wording] = TypeAdapter(Wording)
_ANYTHING_IN_BRACES = re.compile(r"\{([^{}]*)\}")


def _read_note(written: Any, as_either: ValidatorFunctionWrapHandler) -> Any:
    """Take a table with the key `from` for a plug-in, and never for a text in a language "from"."""
    if isinstance(written, dict) and FROM in written:
        if not isinstance(written[FROM], str):
            raise ValueError(
                'Name a plug-in by file and function: from = "plugins/why.py:explain".'
            )
        return PluginNote.model_validate(written)
    return written if isinstance(written, PluginNote) else _WORDING.validate_python(written)


Note = Annotated[Wording | PluginNote, WrapValidator(_read_note)]
"""A step's setting `note` is a text with gaps, or names the plug-in that writes it."""


def notes_for(
    sources: Mapping[str, str], person: ParticipantRanker, visit: PageVisit, note: Note
) -> dict[str, str]:
    """Return the note of each item of one list. `sources` has each item's recommender."""
    if isinstance(note, PluginNote):
        return note.write(list(sources), visit)
    return {item: _filled_note(item, source, person, visit) for item, source in sources.items()}


def _filled_note(item: str, recommender: str, person: ParticipantRanker, visit: PageVisit) -> str:
    """Return an item's note. It is empty if any gap is, so that nobody reads half a sentence."""
    note = visit.texts.text(NOTE)
    catalogue, language = visit.study.catalogue, visit.texts.language
    values = {}
    for gap in GAP.findall(note):
        if gap == BECAUSE:
            reason = person.because(recommender, item)
            values[gap] = catalogue.title(reason, language) if reason else ""
        elif gap == MATCH:
            values[gap] = str(person.match(recommender, item))
        else:
            values[gap] = catalogue.cell(item, gap, language)
    return fill(note, values).strip() if all(values.values()) else ""


def note_facts(n: Narrator, in_settings: Note) -> Facts:
    """Quote a step's note, and explain what fills each of its gaps."""
    if isinstance(in_settings, PluginNote):
        return {NOTE: in_settings.describe(n)}
    t = n.tense
    note = n.text(NOTE, in_settings)
    if not note.strip():
        return {NOTE: Unremarkable(f"The recommended {n.items} {t.have} no note.")}
    sentences = [sentence(f"A note under each recommended {n.item} {n.reads(note)}")]
    gaps = dict.fromkeys(GAP.findall(note))
    for gap in gaps:
        if gap == BECAUSE:
            meaning = (
                f"the title of the {n.item}, among those that the participant {t.has} "
                f"{n.picked_or_rated}, that {t.raises} the recommended one's score most. If none "
                f"{t.raises} it, the note {t.is_} left out"
            )
        elif gap == MATCH:
            meaning = (
                f"the {n.item}'s score, rescaled from 0 for the participant's lowest-scoring "
                f"{n.item} to 100 for their highest"
            )
        else:
            entries = n.materials.entries_in_notes.get(gap, {}) if n.materials else {}
            shown = [
                f"{quoted(entry)} for {n.some_items(count)}" for entry, count in entries.items()
            ]
            meaning = (
                f"the {n.item}'s entry in that column of the catalogue"
                f"{f': {joined(shown)}' if shown else ''}. If it {t.has} none, the note {t.is_} "
                "left out"
            )
        sentences.append(f"Here, {{{gap}}} {t.stands} for {meaning}.")
    return {NOTE: " ".join(sentences)}


def entries_shown_by(
    notes: Sequence[str], catalogue: Catalogue, language: str
) -> dict[str, dict[str, int]]:
    """Count the entries of each column that these notes show, if they are few enough to quote."""
    found = {}
    for gap in GAP.findall(" ".join(notes)):
        if gap in (*COLUMNS, *catalogue.own_columns):
            cells = (catalogue.cell(item, gap, language) for item in catalogue.pool(RECOMMENDATION))
            counts = Counter(filter(None, cells))
            if len(counts) <= _MOST_ENTRIES_QUOTED:
                found[gap] = dict(counts.most_common())
    return found


def note_plugins(plan: Plan) -> list[str]:
    """Return the functions that write notes in any step or at any level, each once."""
    variants = [each for mode in plan.modes for each in Outline(plan, mode).variants.values()]
    notes = [getattr(settings, "note", None) for of_step in variants for settings in of_step]
    return list(dict.fromkeys(note.function for note in notes if isinstance(note, PluginNote)))


def gives_reasons(visit: PageVisit) -> bool:
    """Say whether the note on this page has the gap {because}."""
    return BECAUSE in GAP.findall(visit.texts.text(NOTE))


def shows_match(study: Study, key: str) -> bool:
    """Say whether the note with this key in the language files has the gap {match}."""
    return MATCH in _gaps_in_note(study, key)


def allow_any_gaps(note: OwnText, written: Mapping[str, Any]) -> OwnText:
    """Exempt a note from the usual check of gaps. `note_problems` judges them by the catalogue."""
    wording: Note = note.wording
    if isinstance(wording, PluginNote):
        note = note._replace(wording={})  # There is nothing to word or to translate.
    return note._replace(gaps=tuple(GAP.findall(str(written.get(note.key, "")))))


def note_problems(
    study: Study, key: str, recommenders: Sequence[str], note: Note
) -> Iterator[Finding]:
    """Check that each gap can be filled truthfully. `key` is the note's in the language files."""
    if isinstance(note, PluginNote):
        yield from note.problems(study, key)
        return
    catalogue = study.catalogue
    pool = catalogue.pool(RECOMMENDATION)
    columns = [*COLUMNS, *catalogue.own_columns]
    known = [BECAUSE, MATCH, *(column for column in columns if column.isidentifier())]
    for gap in _gaps_in_note(study, key):
        if gap not in known:
            nearest = nearest_name(gap, known)
            hint = f"Did you mean {{{nearest}}}? " if nearest else ""
            cure = "A note fills {because}, {match} and the columns of items.csv."
            yield "note", f"There is nothing to put in {{{gap}}}. {hint}{cure}"
        elif gap in (BECAUSE, MATCH) and gap in columns:
            yield "note", f"{{{gap}}} is worked out for each person. Rename the column `{gap}`."
        elif gap == BECAUSE:
            for name in _impersonal_recommenders(recommenders, study.plan):
                cause = f"`{name}` uses none of the person's picks or ratings"
                yield "note", f"{cause}, so {{because}} would be untrue. Give it another note."
        elif gap != MATCH and not any(catalogue.cell(item, gap) for item in pool):
            yield "note", f"The column `{gap}` is empty, so nobody would see this note."


def note_doubts(study: Study, key: str, recommenders: Sequence[str]) -> Iterator[Finding]:
    """Warn of a {match} that looks personal, but is the same for everyone."""
    if shows_match(study, key):
        for name in _impersonal_recommenders(recommenders, study.plan):
            cause = f"`{name}` uses none of the person's picks or ratings"
            yield "note", f"{cause}, so {{match}} is not personal. Say so in the debrief."


def _gaps_in_note(study: Study, key: str) -> list[str]:
    """Return what stands in braces in any language's wording, whether it is a valid gap or not."""
    gaps = []
    for texts in study.texts.values():
        gaps += _ANYTHING_IN_BRACES.findall(str(texts.entries.get(key, "")))
    return list(dict.fromkeys(gaps))


def _collected_in(plan: Plan) -> set[str]:
    """Return which of "choices", "ratings" and "likes" the study's steps give to recommenders."""
    collected = {given for given in ("choices", "ratings") if plan.steps_of_type(given)}
    for variants in Outline(plan).variants.values():
        collected.update("likes" for settings in variants if "likes" in settings.provides)
    return collected


def _impersonal_recommenders(recommenders: Sequence[str], plan: Plan) -> list[str]:
    """Return the recommenders that read none of the choices, ratings or likes of this study."""
    collected = _collected_in(plan)
    declared = plan.recommenders
    return [
        name for name in recommenders if name in declared and not reads(declared[name]) & collected
    ]
