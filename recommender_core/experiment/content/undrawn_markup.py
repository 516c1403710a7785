"""Find markup in a text that participants would read letter for letter, instead of seeing it drawn.

Only what is surely markup counts. So 3 < 5, Student*innen and a blank such as ____ all pass.
"""

import html
import re
from collections.abc import Iterator

from markdown_it.token import Token

from recommender_core.experiment.content.markdown import (
    inline_tokens,
    markdown_parser,
)
from recommender_core.files.catalogue_doubts import HTML_ENTITY, HTML_TAG

_PARSER = markdown_parser(html=True)
_MAY_HOLD_MARKUP = re.compile(r"[<&*_~|\[#]")
_TABLE = re.compile(r"^(?=.*\|)(?=.*-)[ |:-]+$|^\|.+\|\n\|.+\|$", re.MULTILINE)
"""This finds a table's line of dashes, or two of its rows."""
_FOOTNOTE = re.compile(r"\[\^\w+\]")
_LINK_LEFT_OVER = re.compile(r"!?\[[^\[\]]*\]\([^()]*[./][^()]*\)")
_BOLD_LEFT_OVER = re.compile(r"(?<!\*)(\*{2,3})[^*\n]*\w[^*\n]*\1(?!\*)")
_HEADING = re.compile(r"^#{2,6} *[^\W\d].*")
_IMAGE_OPTIONS = re.compile(r"!\[[^\]]*\]\([^)]*\)(\{[^}]*=[^}]*\})")
_EMPHASIS = re.compile(r"(?<![\w*~`\\])(\*|_{1,2}|~~)(?=[^\W_])[^*_~\n]+(?<=\S)\1(?![\w*])")
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]*:|[/#]", re.IGNORECASE)
_CURES = {
    _LINK_LEFT_OVER: "Write each space in its address as %20.",
    _BOLD_LEFT_OVER: "Put the stars directly around the words.",
    _HEADING: "Put a space after the # signs.",
}
"""If one of these is still in a text after Markdown has been read, it was written wrongly."""


def undrawn_markup(text: str, *, is_markdown: bool) -> str | None:
    """Return a message on the first piece of markup that a page would not draw, if there is one."""
    if not _MAY_HOLD_MARKUP.search(text):
        return None
    return next(_in_markdown(text) if is_markdown else _in_plain_text(text), None)


def _in_markdown(text: str) -> Iterator[str]:
    text = re.sub(r"\\[<*\[#]", " ", text)  # What a backslash escapes is meant to be shown.
    blocks = _PARSER.parse(text)
    for tag in _tags(blocks):
        cure = 'Write Markdown, or use a step of type "page". To show the tag, put `…` around it.'
        yield f"The HTML {tag} is not drawn. {cure}"
    if footnote := _FOOTNOTE.search(_outside_code(text)):
        yield f"The footnote {footnote[0]} is not drawn. Put its words into the text."
    if image := _IMAGE_OPTIONS.search(_outside_code(text)):
        yield f"An image takes no {image[1][:60]}. Save its file at the size that you want."
    yield from _in_tables(blocks, text.split("\n"))
    for token in inline_tokens(blocks):
        if token.type == "link_open" and not _ADDRESS.match(str(token.attrs["href"])):
            cure = "Begin it with https://. To show one of the study's images, write ![…](FILE)."
            yield f"The link to {str(token.attrs['href'])[:60]} leads nowhere. {cure}"
        elif token.type == "text":
            for pattern, cure in _CURES.items():
                if left_over := pattern.search(token.content):
                    yield f"{left_over[0][:60]} is not drawn. {cure}"


def _in_tables(blocks: list[Token], lines: list[str]) -> Iterator[str]:
    """Find tables that were not read as such, and rows whose last cells would be dropped."""
    columns = 0
    for place, block in enumerate(blocks):
        if block.type == "table_open":
            columns = 0
        elif block.type == "th_open":
            columns += 1
        elif block.type == "tr_open" and blocks[place + 1].type == "td_open" and block.map:
            row = lines[block.map[0]].strip(" >")
            if len(re.split(r"(?<!\\)\|", row.strip("|"))) > columns:
                yield f"The row “{row[:60]}” has more cells than its table's head. Remove some."
        elif block.type == "inline" and _TABLE.search(block.content):
            cure = "Put a line such as |---|---| below its head, with as many cells as that has."
            yield f"A table is not drawn. {cure}"


def _outside_code(text: str) -> str:
    return re.sub(r"`[^`]*`", "", text)


def _in_plain_text(text: str) -> Iterator[str]:
    outside_code = _outside_code(text)
    found = list(_tags(_PARSER.parse(text)))
    for pattern in (_BOLD_LEFT_OVER, _EMPHASIS, _LINK_LEFT_OVER, _TABLE, _HEADING):
        found += [match[0] for match in pattern.finditer(outside_code)]
    found += [each for each in HTML_ENTITY.findall(outside_code) if html.unescape(each) != each]
    for markup in found:
        cause = f"This is plain text, so people would read {markup[:60]} as it stands"
        yield f"{cause}. Remove the markup. Only introductions and long texts are Markdown."


def _tags(blocks: list[Token]) -> Iterator[str]:
    """Yield the HTML tags of a parsed text."""
    for token in (*blocks, *inline_tokens(blocks)):
        if token.type.startswith("html") and (tag := HTML_TAG.search(token.content)):
            yield tag[0][:60]
