"""Define what study.toml says of the card, which is the drawing of an item on every page."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator

from recommender_core.files.settings import ColumnName, Distinct, OneOrMore, Settings

ALL_LINES = "all"
MAX_LINES = 50
COVER_SHAPES = {"portrait": 2 / 3, "landscape": 16 / 9, "square": 1.0}
"""Each shape is given as its width divided by its height."""


def _checked_lines(lines: Any) -> Any:
    if lines in (ALL_LINES, None) or (type(lines) is int and 0 <= lines <= MAX_LINES):
        return lines
    raise ValueError(f'Write a whole number from 0 to {MAX_LINES}, or "{ALL_LINES}".')


class Card(Settings):
    """The section [card] says how items are drawn. A step's own `card` replaces single keys."""

    facts: Annotated[tuple[ColumnName, ...], Distinct, OneOrMore] | None = None
    """These columns of items.csv make a line under the title."""
    lines: Annotated[int | Literal["all"] | None, BeforeValidator(_checked_lines)] = None
    """So many lines of the description stand before "More". 0 hides it, and "all" never cuts it."""
    cover: Literal["portrait", "landscape", "square"] | None = None
    """Covers are cropped to this shape. By default they keep the shape of the images."""

    def with_defaults(self, defaults: Self) -> Self:
        """Return a copy in which each key that is not set has its value from `defaults`."""
        return defaults.model_copy(update=self.model_dump(exclude_none=True))


DEFAULT_CARD = Card(facts=(), lines=3)
