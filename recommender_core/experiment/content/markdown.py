"""Turn Markdown into HTML. It may hold no HTML of its own, and no image but the study's."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from recommender_core.experiment.content.images import IMAGE_TYPES
from recommender_core.experiment.content.media_formats import FORMATS

MARKDOWN_KEYS = re.compile(
    r"(?!questions\.|text\.terms\.|page\.texts\.).*\.(intro|intro_changing|body|retry)"
    r"|consent\.(experiment|pilot|recorded|actions|viewing)"
    r"|quiz\.(text|last_attempt)|interface\.no_ai"
    r"|price\.(delivery|real|imagined|outcome\.(bought|not_bought|paid))"
    r"|(closed|exit|debrief)\.(?!(title|link|spare_code|panel_name|panel_link)$)"
    r"(?!lists\.(title|side|turn)$).*"
)
"""The texts with these keys are Markdown. All others are shown letter for letter."""


def markdown_parser(html: bool = False) -> MarkdownIt:
    """Return a parser of the Markdown that pages draw. With `html` it also recognises tags."""
    return MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])


_WITH_IMAGES = markdown_parser()
# Any other image could make a request to another host.
_PLAIN = markdown_parser().disable("image")
# A wide table scrolls by itself, also by keyboard, so that the page never does.
_PLAIN.add_render_rule("table_open", lambda *_: '<div class="table" tabindex="0"><table>\n')
_PLAIN.add_render_rule("table_close", lambda *_: "</table></div>\n")


def inline_tokens(blocks: list[Token]) -> Iterator[Token]:
    """Yield the words, links, images and marks of emphasis within a parsed text's blocks."""
    for block in blocks:
        if block.children:
            yield from block.children


def _images(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    """Yield each image of a parsed text, with its file's name."""
    for token in inline_tokens(tokens):
        if token.type == "image":
            yield token, unquote(str(token.attrs["src"])).removeprefix("images/")


@lru_cache(maxsize=1024)
def images_in(markdown: str) -> tuple[str, ...]:
    """Return the names of the image files that a text shows."""
    if "![" not in markdown:
        return ()
    return tuple(name for _, name in _images(_WITH_IMAGES.parse(markdown)))


@lru_cache(maxsize=1024)
def html_of(markdown: str) -> str:
    """Convert a text to HTML, in which any image becomes a link."""
    return _render(_PLAIN.parse(markdown))


def html_with_images(markdown: str, attributes_of: Callable[[str], Mapping[str, str | int]]) -> str:
    """Convert a text to HTML with its images. `attributes_of` gives a file's `src` and size."""
    tokens = _WITH_IMAGES.parse(markdown)
    for token, name in _images(tokens):
        token.attrs.update(attributes_of(name))
    return _render(tokens)


def _render(tokens: list[Token]) -> str:
    """Return the HTML of a parsed text, in which links to the study's files lead nowhere."""
    for token in inline_tokens(tokens):
        # Such a link would not work, and the file's name could tell the condition.
        if token.type == "link_open" and _names_own_file(str(token.attrs["href"])):
            del token.attrs["href"]
    return _PLAIN.renderer.render(tokens, _PLAIN.options, {})


def _names_own_file(address: str) -> bool:
    """Say whether a link's address is that of an image, a sound or a video of the study."""
    is_relative = ":" not in address and not address.startswith("/")
    return is_relative and PurePosixPath(address).suffix.lower() in (*IMAGE_TYPES, *FORMATS)


def paragraphs_of(markdown: str) -> list[str]:
    """Return a text's paragraphs without their markup, for quoting.

    An image becomes a remark, and a table's row becomes a paragraph with | between its cells.
    """
    paragraphs = []
    cells: list[str] | None = None
    for block in _WITH_IMAGES.parse(markdown):
        words = "".join(map(_words_of, block.children)) if block.children else block.content
        if block.type == "tr_open":
            cells = []
        elif block.type == "tr_close":
            paragraphs.append(" | ".join(cells or ()))
            cells = None
        elif cells is not None and block.type == "inline":
            cells.append(words)
        elif words.strip():
            paragraphs.append(" ".join(words.split()))
    return paragraphs


def _words_of(token: Token) -> str:
    if token.type == "image":
        return f"[image: {token.content or unquote(str(token.attrs['src']))}]"
    return " " if token.type in ("softbreak", "hardbreak") else token.content
