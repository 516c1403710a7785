"""Read and check the fields of a submitted page. Nothing that a browser sends is trusted."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from recommender_core.experiment.plan.questionnaire import ticked_in

WHOLE_PAGE = "page"
"""A complaint about the whole submission is filed under this name, in place of a field's."""
ANSWERS_CHECKED = "answers_checked"
"""With this field, a page says that the person has been asked once to check their answers."""
MAX_FIELD_LENGTH = 50_000
MAX_MILLISECONDS = 2**31 - 1  # What the database's integer holds: 24 days.
_PLAIN_NUMBER = re.compile(r"[+-]?\d{1,12}([.,]\d{1,12})?", re.ASCII)
_NUMBER_WITH_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s]\d{2,3})*[.,'’\s]\d{3}([.,]\d+)?")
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
    if typed.isascii():
        return typed.strip()
    characters = []
    for character in typed:
        if character.isdecimal():
            characters.append(str(int(character)))
        # Right-to-left keyboards add invisible marks of direction, whose category is Cf.
        elif unicodedata.category(character) != "Cf":
            characters.append(_ASCII_MARKS.get(character, character))
    return "".join(characters).strip()


def neutral_values(names: Collection[str]) -> list[str]:
    """Return the values that stand for these options in a page. None of them equals a name.

    A name such as `correct` or `decoy` would tell anyone who reads the page's source what to pick.
    So the browser gets each option's place instead, and `Form.one_of` translates it back.
    """
    prefix = "option-"
    while any(name.startswith(prefix) for name in names):
        prefix += "-"
    return [f"{prefix}{place}" for place in range(1, len(names) + 1)]


class Complaint(NamedTuple):
    """A Complaint is the message for a refused field: a text's key, and what fills its gaps."""

    text_key: str
    values: dict[str, Any]


class Invalid(Exception):
    """Invalid is raised for a refused page. It holds one complaint for each refused field."""

    def __init__(self, complaints: dict[str, Complaint]) -> None:
        keys = (f"{name}: {complaint.text_key}" for name, complaint in complaints.items())
        super().__init__(", ".join(keys))
        self.complaints = complaints


class Form:
    """A Form reads submitted fields, and gathers complaints about them.

    Reading a bad field raises nothing, so that the participant is told of all their slips at once.
    What such a field returns means nothing. Call `check` after the last field has been read.
    """

    def __init__(self, values: Mapping[str, str], decimal_mark: str | None = None) -> None:
        """`decimal_mark` is the mark of the page's language, such as a comma in German."""
        self._values = values
        self._decimal_mark = decimal_mark
        self._complaints: dict[str, Complaint] = {}
        if any("\0" in value or len(value) > MAX_FIELD_LENGTH for value in values.values()):
            self.refuse_page()

    def complain(self, name: str, text_key: str, **values: Any) -> None:
        """Refuse a field with the text of this key. A field keeps its first complaint."""
        self._complaints.setdefault(name, Complaint(text_key, values))

    def refuse_page(self) -> None:
        """Refuse a submission that the page itself cannot have produced."""
        self.complain(WHOLE_PAGE, "errors.invalid")

    def check(self) -> None:
        """Raise Invalid if anything has been refused."""
        if self._complaints:
            raise Invalid(self._complaints)

    def raw(self, name: str, *, required: bool = False) -> str:
        """Return a field as it was sent, without the spaces around it."""
        value = self._values.get(name, "").strip()
        if required and not value:
            self.complain(name, "errors.required")
        return value

    def one_of(self, name: str, allowed: Collection[str], *, required: bool = True) -> str | None:
        """Return the option that a field holds, either by its name or by its neutral value."""
        value = self.raw(name, required=required)
        if value in allowed:
            return value
        option = dict(zip(neutral_values(allowed), allowed, strict=True)).get(value)
        if value and option is None:
            self.complain(name, "errors.invalid")
        return option

    def some_of(self, name: str, allowed: Collection[str]) -> set[str]:
        """Return the ticked options of a field, each given by its name or by its neutral value."""
        options = dict(zip(neutral_values(allowed), allowed, strict=True))
        ticked = {options.get(value, value) for value in ticked_in(self.raw(name))}
        if not ticked.issubset(allowed):
            self.complain(name, "errors.invalid")
        return ticked

    def number(
        self, name: str, minimum: float, maximum: float, *, decimals: bool, required: bool
    ) -> float | None:
        """Return a typed number. One that could be read in two ways is refused, never guessed."""
        as_typed = self.raw(name, required=required)
        if not as_typed:
            return None
        typed = in_ascii_digits(as_typed)
        is_plain = bool(_PLAIN_NUMBER.fullmatch(typed))
        if not decimals and not typed.lstrip("+-").isdigit():
            is_plain = False
        if _NUMBER_WITH_THOUSANDS.fullmatch(typed):
            if not is_plain:
                self.complain(name, "errors.separators")
            elif _ARABIC_DECIMAL_MARK not in as_typed:
                self._refuse_if_ambiguous(name, typed, minimum, maximum)
        if is_plain:
            value = float(typed.replace(",", "."))
            if minimum <= value <= maximum:
                return None if name in self._complaints else value
        key = "errors.number" if decimals else "errors.whole_number"
        self.complain(name, key, minimum=minimum, maximum=maximum)
        return None

    def _refuse_if_ambiguous(self, name: str, typed: str, minimum: float, maximum: float) -> None:
        """Refuse 1,500, unless the language writes decimals so and 1500 is out of range."""
        before, mark, after = typed[:-4], typed[-4], typed[-3:]
        as_thousands = before + after
        if mark == self._decimal_mark and not minimum <= int(as_thousands) <= maximum:
            return
        # Any number of decimals but three is clear.
        places = after.rstrip("0") if after.endswith("0") else after + "0"
        as_decimals = f"{before}{self._decimal_mark or mark}{places}" if places else before
        self.complain(name, "errors.ambiguous_number", whole=as_thousands, fraction=as_decimals)

    def text(self, name: str, limit: int, *, required: bool) -> str | None:
        """Return a typed text of at most `limit` characters, or None if it is empty."""
        value = self.raw(name, required=required).replace("\r\n", "\n")
        if len(value) > limit:
            self.complain(name, "errors.too_long", limit=limit)
        return value or None

    def milliseconds(self, name: str) -> int | None:
        """Return a time that the page's script measured. A browser without scripts sends none."""
        value = self.raw(name)
        return self.as_milliseconds(value) if value else None

    def timed_amounts(self, name: str, limit: int) -> list[tuple[int, int]]:
        """Return at most `limit` pairs that the page's script noted as MILLISECONDS:AMOUNT."""
        words = self.raw(name).split()
        if len(words) > limit:
            self.refuse_page()
        pairs = []
        for word in words[:limit]:
            time, _, amount = word.partition(":")
            pairs.append((self.as_milliseconds(time), self.as_milliseconds(amount)))
        return pairs

    def as_milliseconds(self, value: str) -> int:
        """Convert a part of a field to milliseconds, or refuse the page if it is no such number."""
        if _MILLISECONDS.fullmatch(value):
            return min(int(value), MAX_MILLISECONDS)
        self.refuse_page()
        return 0
