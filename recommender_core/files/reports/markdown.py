"""Write plain text under headings as Markdown, for a researcher to copy from."""

import re
from collections.abc import Mapping, Sequence


def markdown_of(title: str, sections: Mapping[str, Sequence[str]]) -> str:
    """Return a document with this title. `sections` maps each heading to its paragraphs."""
    parts = [f"# {_as_text(title)}"]
    for heading, paragraphs in sections.items():
        parts += [f"## {heading}", *map(_as_text, paragraphs)]
    return "\n\n".join(parts) + "\n"


def _as_text(text: str) -> str:
    """Escape a text, so that a study's own words cannot turn into a link, an image or HTML."""
    return re.sub(r"([\\`*]|<(?=\S)|\](?=[(\[]))", r"\\\1", " ".join(text.split()))
