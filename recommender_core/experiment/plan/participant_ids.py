"""Read a participant's ID from the link by which they enter a study.

Links arrive in many broken shapes. A panel may append its parameters with a second "?", and a
researcher who tries the link may leave a placeholder such as {{%PROLIFIC_PID%}} where the ID
belongs. This module takes such links apart, and tells real IDs from placeholders.
"""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

LinkParameters = Mapping[str, str]
"""A link's parameters are looked up by their names in upper case."""
ID_COLUMNS = ("prolific_pid", "prolific_study_id", "prolific_session_id")
"""These columns of `participants` are named after Prolific's IDs, but hold those of any panel."""
PanelIds = dict[str, str | None]
"""The IDs of the person, the panel's study and the submission have `ID_COLUMNS` as their keys."""

MAX_ID_LENGTH = 64
_MAX_LABEL_LENGTH = 100  # oTree's column holds no more.

# A panel appends "?NAME=" even to a link that has a query, and some mail programs encode the "&".
_NEXT_PARAMETER = re.compile(r"[?&]{1,3}(?:amp;)?(?=\w+=|$)", re.IGNORECASE)

# A real ID may be a random token that begins or ends with -, _, + or =, so those marks alone say
# nothing.
_MARKED_PLACEHOLDER = re.compile(
    r"""
    .*[{}\[\]%].*                                     # {{%ID%}}, ${ID}, [RID], %ID%
    | [<(«#$@*|!~^]+ [\w\s.:/-]+ [>)»#$@*|!~^]+       # <ID>, (ID), ##ID##, $ID$, *|ID|*
    | \$[a-z_]+ | __[a-z_]+__ | x{3,}                 # $ID, __ID__, XXX
    """,
    re.VERBOSE | re.IGNORECASE,
)
# This pattern is matched against a text's letters and digits alone, and also matches none at all.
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
    """Return a link's parameters by upper-case name, given the names and values of its query.

    A value such as "5f3?STUDY_ID=s" holds a further parameter, which is split off.
    """
    found: dict[str, str] = {}
    for pair in pairs:
        for part in _NEXT_PARAMETER.split("&" + "=".join(pair)):
            name, _, value = part.partition("=")
            # A panel that appends its parameter leaves the researcher's placeholder standing, so
            # a name can come twice. A usable value then wins.
            if clean_id(value) or not clean_id(found.get(name.upper())):
                found[name.upper()] = value
    found.pop("", None)
    return found


def given_id(parameters: LinkParameters, id_parameter: str) -> str | None:
    """Return what the link gives as the person's ID, even if that is only a placeholder.

    The ID stands in the panel's `id_parameter` or in oTree's own `participant_label`. If the link
    has both, a usable value wins.
    """
    names = (id_parameter.upper(), "PARTICIPANT_LABEL")
    given = [parameters[name] for name in names if name in parameters]
    for value in given:
        if clean_id(value):
            return value
    return given[0] if given else None


def clean_id(raw: str | None) -> str | None:
    """Return the ID as it is stored, or None if it is missing, unusable or a placeholder.

    An ID ends where the link's next parameter begins.
    """
    text = _NEXT_PARAMETER.split(raw or "")[0].strip()
    if len(text) > MAX_ID_LENGTH or not text.isprintable() or is_placeholder(text):
        return None
    if len(label_for(text)) > _MAX_LABEL_LENGTH:
        return None
    return text


def label_for(participant_id: str) -> str:
    """Return the label under which oTree knows the person with this ID.

    A label ignores case. It is percent-encoded, because oTree's admin pages and exports print
    labels without escaping them.
    """
    label = quote(participant_id.strip().casefold(), safe="")
    if label.startswith("-"):  # A spreadsheet would read it as a formula.
        return "%2D" + label[1:]
    return label


def is_marked_as_gap(text: str) -> bool:
    """Return whether the text looks like [RID] or XXX. A plain word such as `code` does not."""
    return bool(_MARKED_PLACEHOLDER.fullmatch(text))


def is_placeholder(text: str) -> bool:
    """Return whether a parameter's value is a marked gap, a word such as YOUR_ID, or empty.

    Punctuation alone counts too: as an ID, dots would change the path of a return address.
    """
    if is_marked_as_gap(text):
        return True
    letters_and_digits = re.sub(r"[\W_]", "", text)
    return bool(_WORDED_PLACEHOLDER.fullmatch(letters_and_digits))
