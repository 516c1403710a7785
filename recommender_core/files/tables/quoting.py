"""Keep the quotation marks that belong to a cell's text, in tables typed or saved unquoted.

A title such as `"Hop along" teacher` begins with a mark that does not enclose the cell. A CSV
parser would drop that "stray" mark, and would join rows until it finds another.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Requoted(NamedTuple):
    """Requoted holds a table's text after its quoting has been mended."""

    text: str
    doubt: int | None = None
    """The mark at this position is the first that may either be text or enclose a cell."""


def requoted(text: str, separator: str) -> Requoted:
    """Put proper quoting around each cell that begins with a quotation mark of its own."""
    if '"' not in text:
        return Requoted(text)
    cell = re.compile(rf'"[^{separator}\r\n]*')
    strays = list(_stray_marks(text, separator))
    if strays and separator == "\t" and _never_quotes(text):
        return Requoted(re.sub(r'(?<![^\t\r\n]) *("[^\t\r\n]*)', lambda m: quoted(m[1]), text))
    parts = []
    done = 0
    doubt = None
    for start in strays:
        typed = cell.match(text, start)
        assert typed
        has_unpaired_mark = typed[0].count('"') % 2 == 1
        if doubt is None and has_unpaired_mark:
            doubt = start
        parts += [text[done:start], quoted(typed[0])]
        done = typed.end()
    return Requoted("".join([*parts, text[done:]]), doubt)


def quoted(cell: str) -> str:
    """Return the cell in quotation marks, with its own marks doubled."""
    return '"' + cell.replace('"', '""') + '"'


def _never_quotes(text: str) -> bool:
    """Tell whether the table comes from a program that quotes no cell.

    A program that does quote doubles the marks inside a cell, or quotes the header too.
    """
    return '""' not in text and not text.startswith('"')


def _stray_marks(text: str, separator: str) -> Iterator[int]:
    """Yield the position of each mark that begins a cell, if none at the cell's end closes it."""
    in_cell = rf"[^{separator}\r\n]"
    enclosed = r'[^"\t]' if separator == "\t" else '[^"]'
    # This skips all that is in order at once, so that large quoted files stay fast.
    regular = re.compile(rf'(?:[^"]++|"(?<!{in_cell}")(?:{enclosed}++|"")*+"(?!{in_cell}))*+')
    whole_cell = re.compile(rf'"(?:[^"]++|"")*+"(?=\s*?(?!{in_cell}))')
    rest_of_cell = re.compile(f"{in_cell}*")
    position = _end_of_match(regular, text, 0)
    while position < len(text):
        after = _end_of_match(rest_of_cell, text, position)
        if _begins_cell(text, position, separator):
            whole = whole_cell.match(text, position)
            if whole and not _holds_rows(whole):
                after = whole.end()
            else:
                yield position
        position = _end_of_match(regular, text, after)


def _end_of_match(pattern: re.Pattern[str], text: str, position: int) -> int:
    """Return where the pattern ends if it matches at `position`, and else that position."""
    found = pattern.match(text, position)
    return found.end() if found else position


def _begins_cell(text: str, position: int, separator: str) -> bool:
    """Tell whether only spaces lie between the start of a cell and this position."""
    while position and text[position - 1] == " ":
        position -= 1
    return position == 0 or text[position - 1] in f"{separator}\r\n"


def _holds_rows(cell: re.Match[str]) -> bool:
    """Tell whether a seemingly quoted cell spans whole rows: lines with equally many tabs."""
    if "\t" not in cell[0] or "\n" not in cell[0] or '""' in cell[0]:
        return False
    text = cell.string
    start = text.rfind("\n", 0, cell.start()) + 1
    end = _end_of_match(re.compile(".*"), text, cell.end())
    tabs = {line.count("\t") for line in text[start:end].split("\n") if line.strip()}
    return len(tabs) == 1 and text[start : cell.start()].rstrip(" ")[-1:] in ("", "\t")
