"""Who counts in an analysis: the rules of Krause et al. (2025), section 4.3, and the study's."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.quality import excluded_by_rule
from recommender_core.experiment import records
from recommender_core.experiment.plan.identity import clean_id
from recommender_core.experiment.screens.debrief.exit import EXIT

UNFINISHED = "incomplete"
OUTSIDE_GROUPS = "outside_groups"
FLAGGED = "flagged"
REASONS = {
    records.NO_CONSENT: "Declined consent",
    records.SCREENED_OUT: "Screened out",
    records.FAILED_COMPREHENSION: "Failed the comprehension check",
    UNFINISHED: "Did not finish",
    records.ERASED: "Erased from the database on request",
    records.LEFT_OUT: "Left out on request, such as after withdrawing consent",
    OUTSIDE_GROUPS: "In neither of the two groups compared",
    "failed_attention": "Failed an attention check",
    FLAGGED: "Flagged by a declared rule of data quality",
}
"""In the order in which they are applied. A person gets the first that fits.

Most people who drop out also withdraw, so a request counts only for those who reached the end.
Otherwise the dropouts would vanish from the flow and from the attrition of their cells.
"""


def _names_of(code: str, label: str) -> set[str]:
    """An older export may hold an ID with the link's other parameters glued to it."""
    return {name.casefold() for name in (code, label, clean_id(label)) if name}


def named(export: Export, names: Collection[str]) -> pd.Series:
    """By row of `participants`: whether the participant code or Prolific ID is among `names`."""
    people = export.participants
    if not names:
        return pd.Series(False, people.index)
    folded = {name.casefold() for name in names}
    own = map(_names_of, people["participant"], people["prolific_pid"])
    return pd.Series([bool(folded & found) for found in own], people.index, dtype=bool)


def exclusion_reasons(
    export: Export, leave_out: Collection[str] = (), *, any_group: bool = False
) -> pd.Series:
    """By row of `participants`: a key of REASONS, or "" for someone included.

    `leave_out` holds participant codes or Prolific IDs.
    """
    people = export.participants
    groups = None if any_group else export.description.plan.groups
    status = people["status"]
    compared = people["group"].isin(groups.labels) if groups else pd.Series(True, people.index)
    is_erased = status == records.ERASED
    finished = status.isin((records.COMPLETED, records.LEFT_OUT))
    rules = [
        status == records.NO_CONSENT,
        status == records.SCREENED_OUT,
        status == records.FAILED_COMPREHENSION,
        ~finished.mask(is_erased, people["screen"] == EXIT),
        is_erased,
        (status == records.LEFT_OUT) | named(export, leave_out),
        ~compared,
        people["attention_failed"] > 0,
    ]
    judged = pd.Series(~np.logical_or.reduce(rules), people.index)
    rules.append(excluded_by_rule(export, judged))
    return pd.Series(np.select(rules, list(REASONS), ""), people.index, dtype=object)


def known_names(export: Export) -> set[str]:
    """Everyone's participant code and Prolific ID, in lower case."""
    people = export.participants
    return set().union(*map(_names_of, people["participant"], people["prolific_pid"]))
