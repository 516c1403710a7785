"""Decide who counts in an analysis.

The rules are those of Krause et al. (2025), section 4.3, and the study's own under [quality].
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.quality import is_excluded_by_quality
from recommender_core.experiment import records
from recommender_core.experiment.plan.participant_ids import clean_id
from recommender_core.experiment.steps import EXIT
from recommender_core.files.training_data.leaving_out import note_on_unmatched_ids

UNFINISHED = "incomplete"
OUTSIDE_GROUPS = "outside_groups"
FAILED_ATTENTION = "failed_attention"
FLAGGED = "flagged"
REASONS = {
    records.NO_CONSENT: "Declined consent",
    records.SCREENED_OUT: "Screened out",
    records.FAILED_COMPREHENSION: "Failed the comprehension check",
    UNFINISHED: "Did not finish",
    records.ERASED: "Erased from the database on request",
    records.LEFT_OUT: "Left out on request, such as after withdrawing consent",
    OUTSIDE_GROUPS: "In neither of the two groups compared",
    FAILED_ATTENTION: "Failed an attention check",
    FLAGGED: "Flagged by a declared rule of data quality",
}
"""The reasons for exclusion are applied in this order, and a person gets the first that fits.

Most people who drop out also withdraw, so a request counts only for those who reached the end.
Otherwise the dropouts would vanish from the flow and from the attrition of their cells.
"""


def exclusion_reasons(
    export: Export, leave_out: Collection[str] = (), *, any_group: bool = False
) -> pd.Series:
    """Return a key of REASONS for each row of `participants`, or "" for someone included.

    `leave_out` holds participant codes or Prolific IDs. With `any_group`, people outside the two
    compared groups are included too.
    """
    people = export.participants
    status = people["status"]
    is_erased = status == records.ERASED
    has_finished = status.isin((records.COMPLETED, records.LEFT_OUT))
    # Erasure overwrites the status, so only the last screen tells whether the person finished.
    has_finished |= is_erased & (people["screen"] == EXIT)
    is_outside_groups = pd.Series(False, people.index)
    if not any_group and export.description.plan.groups:
        is_outside_groups = ~people["group"].isin(export.description.plan.groups.labels)
    applies = {
        records.NO_CONSENT: status == records.NO_CONSENT,
        records.SCREENED_OUT: status == records.SCREENED_OUT,
        records.FAILED_COMPREHENSION: status == records.FAILED_COMPREHENSION,
        UNFINISHED: ~has_finished,
        records.ERASED: is_erased,
        records.LEFT_OUT: (status == records.LEFT_OUT) | is_named_in(export, leave_out),
        OUTSIDE_GROUPS: is_outside_groups,
        FAILED_ATTENTION: people["attention_failed"] > 0,
    }
    counts_so_far = pd.Series(~np.logical_or.reduce(list(applies.values())), people.index)
    applies[FLAGGED] = is_excluded_by_quality(export, counts_so_far)
    first_reason = np.select([applies[reason] for reason in REASONS], list(REASONS), "")
    return pd.Series(first_reason, people.index, dtype=object)


def is_named_in(export: Export, names: Collection[str]) -> pd.Series:
    """Tell for each row of `participants` whether its code or Prolific ID is among `names`."""
    people = export.participants
    if not names:
        return pd.Series(False, people.index)
    wanted = {name.casefold() for name in cleaned_ids(names)}
    names_by_person = map(_names_of, people["participant"], people["prolific_pid"])
    return pd.Series([bool(wanted & own) for own in names_by_person], people.index, dtype=bool)


def cleaned_ids(names: Collection[str]) -> list[str]:
    """Return IDs that a researcher gave, without any part of a link that was pasted with them."""
    return [clean_id(name) or name for name in names]


def notes_on_unmatched(leave_out: Collection[str], export: Export) -> list[str]:
    """Return a note on the IDs to leave out that name nobody in the export, if there are any."""
    return note_on_unmatched_ids(cleaned_ids(leave_out), known_names(export))


def known_names(export: Export) -> set[str]:
    """Return everyone's participant code and Prolific ID, in lower case."""
    people = export.participants
    return set().union(*map(_names_of, people["participant"], people["prolific_pid"]))


def _names_of(code: str, prolific_id: str) -> set[str]:
    """Return the names by which a researcher may refer to one person, in lower case."""
    return {name.casefold() for name in (code, prolific_id) if name}
