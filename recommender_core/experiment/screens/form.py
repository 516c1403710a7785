"""Validating a submitted page. Nothing that a browser sends is trusted."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from recommender_core.experiment.screens.option_values import neutral_values

PAGE = "page"
"""The field under which a complaint about the whole submission is filed."""
ANSWERS_CHECKED = "answers_checked"
"""The field by which a page says that the person has been asked once to check their answers."""
DECIMAL_MARK = "decimal_mark"
"""The field in which the server names the mark of the page's language."""
MAX_FIELD_LENGTH = 50_000
MAX_MILLISECONDS = 2**31 - 1  # What the database's integer holds: 24 days.
_NUMBER = re.compile(r"[+-]?\d{1,12}([.,]\d{1,12})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s]\d{2,3})*[.,'’\s]\d{3}([.,]\d+)?")
_MILLISECONDS = re.compile(r"\d{1,10}", re.ASCII)
_ARABIC_DECIMAL_MARK = "\N{ARABIC DECIMAL SEPARATOR}"
_ASCII_MARKS = {
    _ARABIC_DECIMAL_MARK: ".",
    "\N{ARABIC THOUSANDS SEPARATOR}": "'",
    "\N{ARABIC COMMA}": ",",
    "\N{FULLWIDTH FULL STOP}": ".",
    "\N{IDEOGRAPHIC FULL STOP}": ".",
    "\N{FULLWIDTH COMMA}": ",",
    "\N{FULLWIDTH PLUS SIGN}": "+",
    "\N{FULLWIDTH HYPHEN-MINUS}": "-",
    "\N{MINUS SIGN}": "-",
}


def in_ascii_digits(typed: str) -> str:
    """Rewrite a number from any keyboard with the digits 0 to 9, so that ٣٫٥ becomes 3.5.

    Unicode's own normalisation would not do: it leaves ٣ alone, and turns 3² into 32.
    """
    # Right-to-left keyboards add invisible marks of direction, whose category is Cf.
    visible = (char for char in typed if unicodedata.category(char) != "Cf")
    plain = (str(int(c)) if c.isdecimal() else _ASCII_MARKS.get(c, c) for c in visible)
    return "".join(plain).strip()


class Complaint(NamedTuple):
    text_key: str
    values: dict[str, Any]


class Invalid(Exception):
    def __init__(self, complaints: dict[str, Complaint]) -> None:
        super().__init__(", ".join(f"{name}: {c.text_key}" for name, c in complaints.items()))
        self.complaints = complaints


class Form:
    """Reads fields and gathers complaints. A refused field reads as None until `check` raises."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self._complaints: dict[str, Complaint] = {}
        if any("\0" in value or len(value) > MAX_FIELD_LENGTH for value in values.values()):
            self.complain(PAGE, "errors.invalid")

    def complain(self, name: str, text_key: str, **values: Any) -> None:
        self._complaints.setdefault(name, Complaint(text_key, values))

    def check(self) -> None:
        if self._complaints:
            raise Invalid(self._complaints)

    def raw(self, name: str, *, required: bool = False) -> str:
        value = self._values.get(name, "").strip()
        if required and not value:
            self.complain(name, "errors.required")
        return value

    def one_of(self, name: str, allowed: Collection[str], *, required: bool = True) -> str | None:
        """The field holds one of `allowed`, or the neutral value that stands for it."""
        value = self.raw(name, required=required)
        if value not in allowed:
            value = dict(zip(neutral_values(allowed), allowed, strict=True)).get(value, value)
        if value and value not in allowed:
            self.complain(name, "errors.invalid")
        return value if value in allowed else None

    def number(
        self, name: str, minimum: float, maximum: float, *, decimals: bool, required: bool
    ) -> float | None:
        if not (as_typed := self.raw(name, required=required)):
            return None
        typed = in_ascii_digits(as_typed)
        plain = _NUMBER.fullmatch(typed) and (decimals or typed.lstrip("+-").isdigit())
        grouped = _GROUPED.fullmatch(typed)
        if plain and grouped and _ARABIC_DECIMAL_MARK not in as_typed:
            self._doubt_thousands(name, typed, minimum, maximum)
        elif grouped and not plain:
            self.complain(name, "errors.separators")
        if plain and minimum <= (value := float(typed.replace(",", "."))) <= maximum:
            return None if name in self._complaints else value
        key = "errors.number" if decimals else "errors.whole_number"
        self.complain(name, key, minimum=minimum, maximum=maximum)
        return None

    def _doubt_thousands(self, name: str, typed: str, minimum: float, maximum: float) -> None:
        """1,500 has decimals only if the language writes them so and 1500 is out of range."""
        digits, mark, last = typed[:-4], typed[-4], typed[-3:]
        own_mark = self._values.get(DECIMAL_MARK)
        if mark == own_mark and not minimum <= int(digits + last) <= maximum:
            return
        # Any number of decimals but three is clear.
        places = last.rstrip("0") if last.endswith("0") else last + "0"
        fraction = f"{digits}{own_mark or mark}{places}" if places else digits
        self.complain(name, "errors.ambiguous_number", whole=digits + last, fraction=fraction)

    def text(self, name: str, limit: int, *, required: bool) -> str | None:
        value = self.raw(name, required=required).replace("\r\n", "\n")
        if len(value) > limit:
            self.complain(name, "errors.too_long", limit=limit)
        return value or None

    def milliseconds(self, name: str) -> int | None:
        """A time that the page's script measured; a browser without scripts sends none."""
        return self.as_milliseconds(value) if (value := self.raw(name)) else None

    def timed_amounts(self, name: str, limit: int) -> list[tuple[int, int]]:
        """What the page's script noted, as words of the form MILLISECONDS:AMOUNT."""
        words = [word.partition(":") for word in self.raw(name).split()]
        if len(words) > limit:
            self.complain(PAGE, "errors.invalid")
        return [(self.as_milliseconds(a), self.as_milliseconds(b)) for a, _, b in words[:limit]]

    def as_milliseconds(self, value: str) -> int:
        if _MILLISECONDS.fullmatch(value):
            return min(int(value), MAX_MILLISECONDS)
        self.complain(PAGE, "errors.invalid")
        return 0
