"""The IDs that arrive in a study's link."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from recommender_core.experiment.plan.panel import Service
from recommender_core.experiment.plan.placeholders import is_placeholder

Query = Mapping[str, str]
"""A link's parameters by upper-case name."""
Ids = dict[str, str | None]
"""By the columns of `participants`, which are named after Prolific's and hold any panel's."""
ID_COLUMNS = ("prolific_pid", "prolific_study_id", "prolific_session_id")
MAX_ID_LENGTH = 64
_MAX_LABEL_LENGTH = 100  # oTree's column
# A panel appends "?NAME=" even to a link that has a query, and some mail programs encode the "&".
_NEXT_PARAMETER = re.compile(r"[?&]{1,3}(?:amp;)?(?=\w+=|$)", re.IGNORECASE)


def link_parameters(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A link's parameters by upper-case name, with those that were glued together taken apart."""
    found: dict[str, str] = {}
    for pair in pairs:
        for part in _NEXT_PARAMETER.split("&" + "=".join(pair)):
            name, _, value = part.partition("=")
            # A panel that appends its parameter leaves the researcher's placeholder standing.
            if clean_id(value) or not clean_id(found.get(name.upper())):
                found[name.upper()] = value
    found.pop("", None)
    return found


def clean_id(raw: str | None) -> str | None:
    """The ID as it is stored, or None if it is missing, unusable or an unfilled placeholder."""
    text = _NEXT_PARAMETER.split(raw or "")[0].strip()
    if len(text) > MAX_ID_LENGTH or not text.isprintable() or is_placeholder(text):
        return None
    return text if len(label_for(text)) <= _MAX_LABEL_LENGTH else None


def given_id(query: Query, id_parameter: str) -> str | None:
    """As it stands in the link, or in oTree's own parameter. One that is filled in comes first."""
    given = [query[name] for name in (id_parameter.upper(), "PARTICIPANT_LABEL") if name in query]
    return next(filter(clean_id, given), given[0] if given else None)


def ids_in(query: Query, id_parameter: str, service: Service) -> Ids:
    person_id = given_id(query, id_parameter) or ""
    found = (
        # The parameter's own name is a placeholder too, as in ?ticket=TICKET.
        None if person_id.upper() == id_parameter.upper() else person_id,
        query.get(service.study_parameter.upper()),
        query.get(service.submission_parameter.upper()),
    )
    return dict(zip(ID_COLUMNS, map(clean_id, found), strict=True))


def label_for(participant_id: str) -> str:
    """oTree's label for an ID: blind to case, and inert in oTree's unescaped pages and exports."""
    label = quote(participant_id.strip().casefold(), safe="")
    return "%2D" + label[1:] if label.startswith("-") else label
