"""Plain text under headings as Markdown, for a researcher to copy from."""

import re
from collections.abc import Mapping, Sequence


def markdown_of(title: str, sections: Mapping[str, Sequence[str]]) -> str:
    parts = [f"# {_as_text(title)}"]
    for heading, paragraphs in sections.items():
        parts += [f"## {heading}", *map(_as_text, paragraphs)]
    return "\n\n".join(parts) + "\n"


def _as_text(text: str) -> str:
    """A study's own words must not turn into a link, an image or HTML."""
    return re.sub(r"([\\`*]|<(?=\S)|\](?=[(\[]))", r"\\\1", " ".join(text.split()))
