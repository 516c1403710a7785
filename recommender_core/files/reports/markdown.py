"""Write plain text under headings as Markdown, for a researcher to copy from."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

_MARKS = {"text": "", "bullet": "- ", "quotation": "> ", "heading": "### "}
_MARKUP = re.compile(
    r"[\\`*$]|<(?=\S)|\](?=[(\[:])|&(?=#?\w+;)|~(?=\S)|(?<![^\W_])_|_(?![^\W_])"  # In a line.
    r"|^[#>+=|-]|#$"  # At its ends.
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


class Paragraph(NamedTuple):
    """A Paragraph is plain text, which may begin with a few words in bold."""

    text: str
    lead: str = ""
    style: Literal["text", "bullet", "quotation", "heading"] = "text"


def markdown_of(title: str, sections: Mapping[str, Sequence[Paragraph | str]]) -> str:
    """Return a document with this title. `sections` maps each heading to its paragraphs."""
    parts = [f"# {_as_text(title)}"]
    for heading, paragraphs in sections.items():
        parts.append(f"## {heading}")
        for paragraph in paragraphs:
            text, lead, style = Paragraph(paragraph) if isinstance(paragraph, str) else paragraph
            bold = f"**{_as_text(lead)}** " if lead else ""
            parts.append(f"{_MARKS[style]}{bold}{_as_text(text)}".rstrip())
    return "\n\n".join(parts) + "\n"


def _as_text(text: str) -> str:
    """Escape a text, so that a study's own words become no link, emphasis, formula or HTML."""
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return _NUMBERED.sub(r"\1\\\2", escaped)
