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
    names_own_file,
)

_PARSER = markdown_parser(html=True)
_MAY_HOLD_MARKUP = re.compile(r"[<&*_~|\[#]")
_TAG = re.compile(
    r"<!--|</?(a|audio|b|big|blockquote|br|button|center|code|del|details|div|em|font|h[1-6]|hr|i"
    r"|iframe|img|input|li|mark|ol|p|pre|s|script|small|span|strong|style|sub|summary|sup|svg"
    r"|table|tbody|td|th|thead|tr|u|ul|video)(\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_TABLE_RULE = re.compile(r"^(?=.*\|)(?=.*--)[ |:-]+$", re.MULTILINE)
_FOOTNOTE = re.compile(r"\[\^\w+\]")
_LINK_LEFT_OVER = re.compile(r"!?\[[^\[\]]*\]\([^()]*[./][^()]*\)")
_BOLD_LEFT_OVER = re.compile(r"(?<!\*)\*\*[^*\n]*\w[^*\n]*\*\*(?!\*)")
_HEADING = re.compile(r"^#{1,6} +[^\W\d].*")
_ENTITY = re.compile(r"&#?\w+;")
_EMPHASIS = re.compile(r"(?<![\w*~`\\])(\*{1,3}|_{1,2}|~~)(?=[^\W_])[^*_~\n]+(?<=\S)\1(?![\w*])")


def undrawn_markup(text: str, *, is_markdown: bool) -> str | None:
    """Return a message on the first piece of markup that a page would not draw, if there is one."""
    if not _MAY_HOLD_MARKUP.search(text):
        return None
    return next(_in_markdown(text) if is_markdown else _in_plain_text(text), None)


def _in_markdown(text: str) -> Iterator[str]:
    # What stands behind a backslash is meant to be shown as it is.
    text = re.sub(r"\\[<*\[]", " ", text)
    blocks = _PARSER.parse(text)
    for tag in _tags(blocks):
        cure = 'Write Markdown, or use a step of type "page". To show the tag, put `…` around it.'
        yield f"The HTML {tag} is not drawn. {cure}"
    if footnote := _FOOTNOTE.search(re.sub(r"`[^`]*`", "", text)):
        yield f"The footnote {footnote[0]} is not drawn. Put its words into the text."
    lines = text.splitlines()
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
        elif block.type == "inline" and _TABLE_RULE.search(block.content):
            cure = "Give its head and the line of dashes below that the same number of cells."
            yield f"A table is not drawn. {cure}"
    for token in inline_tokens(blocks):
        if token.type == "link_open" and names_own_file(str(token.attrs["href"])):
            cure = 'Show an image with ![…](FILE), and sound or video in a step of type "page".'
            yield f"A link cannot lead to the study's file {token.attrs['href']}. {cure}"
        if token.type != "text":
            continue
        if link := _LINK_LEFT_OVER.search(token.content):
            yield f"{link[0][:60]} is not drawn. Write each space in its address as %20."
        if bold := _BOLD_LEFT_OVER.search(token.content):
            yield f"{bold[0][:60]} is not drawn. Put the stars directly around the words."


def _in_plain_text(text: str) -> Iterator[str]:
    outside_code = re.sub(r"`[^`]*`", "", text)
    found = list(_tags(_PARSER.parse(text)))
    for pattern in (_EMPHASIS, _LINK_LEFT_OVER, _TABLE_RULE, _HEADING):
        found += [match[0] for match in pattern.finditer(outside_code)]
    found += [entity for entity in _ENTITY.findall(outside_code) if html.unescape(entity) != entity]
    for markup in found:
        cause = f"This is plain text, so people would read {markup[:60]} as it stands"
        yield f"{cause}. Remove the markup. Only introductions and long texts are Markdown."


def _tags(blocks: list[Token]) -> Iterator[str]:
    """Yield the HTML tags of a parsed text. A word in angle brackets, such as <Enter>, is none."""
    for token in (*blocks, *inline_tokens(blocks)):
        if token.type.startswith("html") and (tag := _TAG.search(token.content)):
            yield tag[0][:60]
