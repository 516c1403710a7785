"""The IDs that arrive in a study's link."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from recommender_core.design.panel import Service

Query = Mapping[str, str]
"""A link's parameters by upper-case name."""
Ids = dict[str, str | None]
"""By the columns of `participants`, which are named after Prolific's and hold any panel's."""
ID_COLUMNS = ("prolific_pid", "prolific_study_id", "prolific_session_id")
MAX_ID_LENGTH = 64
_MAX_LABEL_LENGTH = 100  # oTree's column
# A panel appends "?NAME=" even to a link that has a query, and some mail programs encode the "&".
_NEXT_PARAMETER = re.compile(r"[?&]{1,3}(?:amp;)?(?=\w+=|$)", re.IGNORECASE)
# What stands in a link when nobody has filled in the ID. A real ID may be a random token that
# begins or ends with -, _, + or =, so those marks alone say nothing.
_MARKED_PLACEHOLDER = re.compile(
    r"""
    .*[{}\[\]%].*                                     # {{%ID%}}, ${ID}, [RID], %ID%
    | [<(«#$@*|!~^]+ [\w\s.:/-]+ [>)»#$@*|!~^]+       # <ID>, (ID), ##ID##, $ID$, *|ID|*
    | \$[a-z_]+ | __[a-z_]+__                         # $ID, __ID__
    """,
    re.VERBOSE | re.IGNORECASE,
)
# This one is matched against the letters and digits alone.
_WORDED_PLACEHOLDER = re.compile(
    r"""
    | x{3,} | null | undefined | none | nan
    | (your|insert|enter|unique|prolific|sona|panel|panell?ist|participant|respondent|worker|user
        |member|survey|study|project|session|assignment|transaction)*
      (id|pid|rid|uid|psid|code|label|token)(here)?
    """,
    re.VERBOSE | re.IGNORECASE,
)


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
    if len(text) > MAX_ID_LENGTH or not text.isprintable() or _is_placeholder(text):
        return None
    return text if len(label_for(text)) <= _MAX_LABEL_LENGTH else None


def _is_placeholder(text: str) -> bool:
    """Punctuation alone counts too: dots would change the path of a return address."""
    letters = re.sub(r"[\W_]", "", text)
    return bool(_MARKED_PLACEHOLDER.fullmatch(text) or _WORDED_PLACEHOLDER.fullmatch(letters))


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
