"""Long texts are Markdown, with no HTML and with no image but the study's own."""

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


def _images(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    for block in tokens:
        for token in block.children or ():
            if token.type == "image":
                yield token, unquote(str(token.attrs["src"])).removeprefix("images/")


@lru_cache(maxsize=1024)
def images_in(markdown: str) -> tuple[str, ...]:
    return tuple(name for _, name in _images(_WITH_IMAGES.parse(markdown)))


@lru_cache(maxsize=1024)
def html_of(markdown: str) -> str:
    return _rendered(_PLAIN.parse(markdown))


def html_with_images(markdown: str, image_url: Callable[[str], str]) -> str:
    tokens = _WITH_IMAGES.parse(markdown)
    for token, name in _images(tokens):
        token.attrs["src"] = image_url(name)
    return _rendered(tokens)


def _rendered(tokens: list[Token]) -> str:
    for block in tokens:
        for token in block.children or ():
            # Such a link would lead nowhere, and the file's name could tell the condition.
            if token.type == "link_open" and _names_own_file(str(token.attrs["href"])):
                del token.attrs["href"]
    return _PLAIN.renderer.render(tokens, _PLAIN.options, {})


def _names_own_file(address: str) -> bool:
    is_relative = ":" not in address and not address.startswith("/")
    return is_relative and PurePosixPath(address).suffix.lower() in (*IMAGE_TYPES, *FORMATS)
