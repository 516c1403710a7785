"""Turn Markdown into HTML. It may hold no HTML of its own, and no image but the study's."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from recommender_core.experiment.content.images import IMAGE_TYPES
from recommender_core.experiment.content.media_formats import FORMATS

_WITH_IMAGES = MarkdownIt("commonmark", {"html": False})
# Any other image could make a request to another host.
_PLAIN = MarkdownIt("commonmark", {"html": False}).disable("image")


def _inline_tokens(blocks: list[Token]) -> Iterator[Token]:
    for block in blocks:
        if block.children:
            yield from block.children


def _images(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    """Yield each image of a parsed text, with its file's name."""
    for token in _inline_tokens(tokens):
        if token.type == "image":
            yield token, unquote(str(token.attrs["src"])).removeprefix("images/")


@lru_cache(maxsize=1024)
def images_in(markdown: str) -> tuple[str, ...]:
    """Return the names of the image files that a text shows."""
    return tuple(name for _, name in _images(_WITH_IMAGES.parse(markdown)))


@lru_cache(maxsize=1024)
def html_of(markdown: str) -> str:
    """Convert a text to HTML, in which any image becomes a link."""
    return _render(_PLAIN.parse(markdown))


def html_with_images(markdown: str, image_url: Callable[[str], str]) -> str:
    """Convert a text to HTML with its images. `image_url` makes a file name's address."""
    tokens = _WITH_IMAGES.parse(markdown)
    for token, name in _images(tokens):
        token.attrs["src"] = image_url(name)
    return _render(tokens)


def _render(tokens: list[Token]) -> str:
    """Return the HTML of a parsed text, in which links to the study's files lead nowhere."""
    for token in _inline_tokens(tokens):
        # Such a link would not work, and the file's name could tell the condition.
        if token.type == "link_open" and _names_own_file(str(token.attrs["href"])):
            del token.attrs["href"]
    return _PLAIN.renderer.render(tokens, _PLAIN.options, {})


def _names_own_file(address: str) -> bool:
    is_relative = ":" not in address and not address.startswith("/")
    return is_relative and PurePosixPath(address).suffix.lower() in (*IMAGE_TYPES, *FORMATS)


def paragraphs_of(markdown: str) -> list[str]:
    """Return a text's paragraphs without their markup, for quoting. An image becomes a remark."""
    paragraphs = []
    for block in _WITH_IMAGES.parse(markdown):
        words = "".join(map(_words_of, block.children)) if block.children else block.content
        if words.strip():
            paragraphs.append(" ".join(words.split()))
    return paragraphs


def _words_of(token: Token) -> str:
    if token.type == "image":
        return f"[image: {token.content or unquote(str(token.attrs['src']))}]"
    return " " if token.type in ("softbreak", "hardbreak") else token.content
