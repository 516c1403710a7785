"""Glyphs for users' text in figures. Matplotlib's own font has no Chinese, Japanese or Korean."""

from functools import cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


class _Font(NamedTuple):
    path: str
    family: str
    characters: frozenset[str]


def can_draw(text: str) -> bool:
    return not _fonts_for(_beyond_default(text))[1]


def make_legible(figure: Figure) -> None:
    """Adds installed fonts where the default lacks a glyph. What none has becomes U+XXXX."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            # A tick's text is written anew whenever it is drawn.
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if not can_draw("".join(labels)):
                axis.set_ticks(axis.get_ticklocs(), [_spelled(label) for label in labels])
    for text in figure.findobj(Text):
        if needed := _beyond_default(text.get_text()):
            families = [*text.get_fontfamily(), *_fonts_for(needed)[0]]
            text.set(fontfamily=list(dict.fromkeys(families)), text=_spelled(text.get_text()))


def _spelled(text: str) -> str:
    missing = _fonts_for(_beyond_default(text))[1]
    return "".join(f"[U+{ord(c):04X}]" if c in missing else c for c in text)


def _beyond_default(text: str) -> frozenset[str]:
    return frozenset(text) - _default_characters() - {"\n"}


@cache
def _default_characters() -> frozenset[str]:
    return _characters_of(FT2Font(font_manager.findfont(font_manager.FontProperties())))


def _characters_of(font: FT2Font) -> frozenset[str]:
    return frozenset(map(chr, font.get_charmap()))


@cache
def _fonts_for(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """The few families that draw most of these characters, and the characters that are left."""
    families = []
    while characters:
        best = max(_installed(), key=lambda f: len(f.characters & characters), default=None)
        if best is None or not best.characters & characters:
            break
        font_manager.fontManager.addfont(best.path)  # It may be newer than Matplotlib's cache.
        families.append(best.family)
        characters -= best.characters
    return families, characters


@cache
def _installed() -> list[_Font]:
    """One upright face per family."""
    fonts: dict[str, _Font] = {}
    for path in sorted(font_manager.findSystemFonts()):
        try:
            font = FT2Font(path)
            entry = font_manager.ttfFontProperty(font)
        except (OSError, RuntimeError):  # Unreadable, or bitmaps such as coloured emoji.
            continue
        draws_boxes = "lastresort" in entry.name.lower().replace(" ", "")
        regular = entry.style == "normal" and 300 <= int(entry.weight) <= 500
        if regular and not draws_boxes and entry.name not in fonts:
            fonts[entry.name] = _Font(path, entry.name, _characters_of(font))
    return list(fonts.values())
