"""What stands in a link, or in a return address, where nobody has filled in the person's ID."""

import re

# A real ID may be a random token that begins or ends with -, _, + or =, so those marks alone say
# nothing.
_MARKED = re.compile(
    r"""
    .*[{}\[\]%].*                                     # {{%ID%}}, ${ID}, [RID], %ID%
    | [<(«#$@*|!~^]+ [\w\s.:/-]+ [>)»#$@*|!~^]+       # <ID>, (ID), ##ID##, $ID$, *|ID|*
    | \$[a-z_]+ | __[a-z_]+__ | x{3,}                 # $ID, __ID__, XXX
    """,
    re.VERBOSE | re.IGNORECASE,
)
# This one is matched against the letters and digits alone.
_WORDED = re.compile(
    r"""
    | x{3,} | null | undefined | none | nan
    | (your|insert|enter|unique|prolific|sona|panel|panell?ist|participant|respondent|worker|user
        |member|survey|study|project|session|assignment|transaction)*
      (id|pid|rid|uid|psid|code|label|token)(here)?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_marked_as_gap(text: str) -> bool:
    """Whether it looks like [RID] or XXX. A plain word such as `code` does not."""
    return bool(_MARKED.fullmatch(text))


def is_placeholder(text: str) -> bool:
    """Whether a parameter's value is a gap, a word such as YOUR_ID, or nothing at all.

    Punctuation alone counts too: as an ID, dots would change the path of a return address.
    """
    return is_marked_as_gap(text) or bool(_WORDED.fullmatch(re.sub(r"[\W_]", "", text)))
