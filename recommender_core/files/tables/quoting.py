"""Quotation marks that belong to a cell's text, in tables that were typed or saved unquoted."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Requoted(NamedTuple):
    text: str
    doubt: int | None = None
    """Where the first quotation mark stands that may be text, and may as well enclose a cell."""


def requoted(text: str, separator: str) -> Requoted:
    """With proper quoting around each cell that begins with a quotation mark of its own.

    A CSV parser drops such a mark, and joins rows until it finds another.
    """
    if '"' not in text:
        return Requoted(text)
    cell = re.compile(rf'"[^{separator}\r\n]*')
    strays = list(_stray_marks(text, separator))
    if strays and separator == "\t" and _never_quotes(text):
        return Requoted(re.sub(r'(?<![^\t\r\n]) *("[^\t\r\n]*)', lambda m: quoted(m[1]), text))
    parts, done, doubt = [], 0, None
    for start in strays:
        typed = cell.match(text, start)
        assert typed
        if doubt is None and typed[0].count('"') % 2:
            doubt = start
        parts += [text[done:start], quoted(typed[0])]
        done = typed.end()
    return Requoted("".join([*parts, text[done:]]), doubt)


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _never_quotes(text: str) -> bool:
    """A program that quotes cells doubles the marks inside them, or quotes the header too."""
    return '""' not in text and not text.startswith('"')


def _stray_marks(text: str, separator: str) -> Iterator[int]:
    """The marks at the start of a cell that no mark at the end of that cell answers."""
    in_cell = rf"[^{separator}\r\n]"
    enclosed = r'[^"\t]' if separator == "\t" else '[^"]'
    # This skips all that is in order at once, so that large quoted files stay fast.
    regular = re.compile(rf'(?:[^"]++|"(?<!{in_cell}")(?:{enclosed}++|"")*+"(?!{in_cell}))*+')
    whole_cell = re.compile(rf'"(?:[^"]++|"")*+"(?=\s*?(?!{in_cell}))')
    rest_of_cell = re.compile(f"{in_cell}*")
    position = _end(regular, text, 0)
    while position < len(text):
        after = _end(rest_of_cell, text, position)
        if _begins_cell(text, position, separator):
            whole = whole_cell.match(text, position)
            if whole and not _holds_rows(whole):
                after = whole.end()
            else:
                yield position
        position = _end(regular, text, after)


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _begins_cell(text: str, position: int, separator: str) -> bool:
    while position and text[position - 1] == " ":
        position -= 1
    return position == 0 or text[position - 1] in f"{separator}\r\n"


def _holds_rows(cell: re.Match[str]) -> bool:
    """Whether the lines that a quoted cell spans all have the same number of tabs."""
    if "\t" not in cell[0] or "\n" not in cell[0] or '""' in cell[0]:
        return False
    text = cell.string
    start = text.rfind("\n", 0, cell.start()) + 1
    end = _end(re.compile(".*"), text, cell.end())
    tabs = {line.count("\t") for line in text[start:end].split("\n") if line.strip()}
    return len(tabs) == 1 and text[start : cell.start()].rstrip(" ")[-1:] in ("", "\t")
