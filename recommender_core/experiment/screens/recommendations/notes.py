"""The line under a recommended item: a label or an explanation, with gaps."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import FIELD, fill
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.screens.contract import OwnText
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.catalogue import COLUMNS, RECOMMENDATION
from recommender_core.models.recommenders import PersonalRecommenders
from recommender_core.models.recommenders.registry import reads

NOTE = "recommendations.note"
BECAUSE = "because"
MATCH = "match"
_BRACES = re.compile(r"\{([^{}]*)\}")


def note_for(item: str, recommender: str, person: PersonalRecommenders, turn: Turn) -> str:
    """Empty if one of its gaps is: an item without a reason or a label gets no half sentence."""
    note = turn.texts.text(NOTE)
    catalogue = turn.study.catalogue
    language = turn.texts.language
    values = {}
    for gap in FIELD.findall(note):
        if gap == BECAUSE:
            reason = person.because(recommender, item)
            values[gap] = catalogue.title(reason, language) if reason else ""
        elif gap == MATCH:
            values[gap] = str(person.match(recommender, item))
        else:
            values[gap] = catalogue.cell(item, gap, language)
    return fill(note, values).strip() if all(values.values()) else ""


def gives_reasons(turn: Turn) -> bool:
    return BECAUSE in FIELD.findall(turn.texts.text(NOTE))


def shows_match(study: Study, key: str) -> bool:
    """`key` is the note's in the language files."""
    return MATCH in _gaps(study, key)


def with_any_gaps(note: OwnText, written: Mapping[str, Any]) -> OwnText:
    """Which gaps exist depends on the catalogue, so `note_problems` judges them."""
    return note._replace(gaps=tuple(FIELD.findall(str(written.get(note.key, "")))))


def _gaps(study: Study, key: str) -> list[str]:
    notes = [str(texts.entries.get(key, "")) for texts in study.texts.values()]
    return list(dict.fromkeys(gap for note in notes for gap in _BRACES.findall(note)))


def note_problems(study: Study, key: str, recommenders: Sequence[str]) -> Iterator[Finding]:
    """`key` is the note's in the language files."""
    catalogue = study.catalogue
    pool = catalogue.pool(RECOMMENDATION)
    columns = [*COLUMNS, *catalogue.own_columns]
    known = [BECAUSE, MATCH, *(column for column in columns if column.isidentifier())]
    for gap in _gaps(study, key):
        if gap not in known:
            nearest = difflib.get_close_matches(gap.lower(), known, n=1)
            hint = f"Did you mean {{{nearest[0]}}}? " if nearest else ""
            cure = "A note fills {because}, {match} and the columns of items.csv."
            yield "note", f"There is nothing to put in {{{gap}}}. {hint}{cure}"
        elif gap in (BECAUSE, MATCH) and gap in columns:
            yield "note", f"{{{gap}}} is worked out for each person. Rename the column `{gap}`."
        elif gap == BECAUSE:
            for name in _impersonal(recommenders, study.plan):
                cause = f"`{name}` uses none of the person's picks or ratings"
                yield "note", f"{cause}, so {{because}} would be untrue. Give it another note."
        elif gap != MATCH and not any(catalogue.cell(item, gap) for item in pool):
            yield "note", f"The column `{gap}` is empty, so nobody would see this note."


def note_doubts(study: Study, key: str, recommenders: Sequence[str]) -> Iterator[Finding]:
    if shows_match(study, key):
        for name in _impersonal(recommenders, study.plan):
            cause = f"`{name}` uses none of the person's picks or ratings"
            yield "note", f"{cause}, so {{match}} is not personal. Say so in the debrief."


def _impersonal(recommenders: Sequence[str], plan: Plan) -> list[str]:
    """A plug-in may read anything, but only what some step collects."""
    collected = {given for given in ("choices", "ratings") if plan.steps_of_type(given)}
    specs = plan.recommenders
    return [name for name in recommenders if name in specs and not reads(specs[name]) & collected]
