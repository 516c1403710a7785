"""Help to write English sentences about a study, for a paper or a preregistration."""

import re
from collections.abc import Iterable

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_IRREGULAR_PAST = {
    **{"is": "was", "are": "were", "has": "had", "have": "had", "do": "did", "does": "did"},
    **{"can": "could", "come": "came", "choose": "chose", "give": "gave", "go": "went"},
    **{"hold": "held", "keep": "kept", "know": "knew", "leave": "left", "lose": "lost"},
    **{"make": "made", "mean": "meant", "meet": "met", "put": "put", "read": "read", "run": "ran"},
    **{"say": "said", "see": "saw", "stand": "stood", "take": "took", "tell": "told"},
    **{"buy": "bought", "get": "got", "fall": "fell", "lie": "lay", "lead": "led"},
    "withdraw": "withdrew",
    "goes": "went",
    "refer": "referred",
    "fit": "fitted",
}


class Tense:
    """A Tense gives each verb in the past or the present: `t.shows` is "showed" or "shows".

    So one sentence serves both a paper, which tells what happened, and a preregistration. "is" is
    a word of Python, so write `t.is_`.
    """

    def __init__(self, *, past: bool) -> None:
        self.is_past = past

    def __getattr__(self, verb: str) -> str:
        if verb.startswith("_"):
            raise AttributeError(verb)
        verb = verb.removesuffix("_")
        return _in_the_past(verb) if self.is_past else verb


PAST = Tense(past=True)
PRESENT = Tense(past=False)


def _in_the_past(verb: str) -> str:
    if verb in _IRREGULAR_PAST:
        return _IRREGULAR_PAST[verb]
    stem = re.sub(r"(?<=\w{2})ies$", "y", verb)
    stem = re.sub(r"(?<=[sc]h)es$|(?<=ss)es$|(?<!s)s$", "", stem)
    if stem in _IRREGULAR_PAST:
        return _IRREGULAR_PAST[stem]
    return re.sub(r"e$", "", re.sub(r"(?<=[^aeiou])y$", "i", stem)) + "ed"


def spoken(text: object) -> str:
    """Return a text with each identifier in words, as in "future use" for `future_use`."""
    return str(text).replace("_", " ")


def plain(name: str) -> str:
    """Return an identifier with spaces in place of its underscores and dots."""
    return spoken(name).replace(".", " ")


def spelled(number: int) -> str:
    """Return a count as papers write it: in words below ten, and in digits from there on."""
    return _NUMBERS[number] if number < len(_NUMBERS) else f"{number:,}"


def ordinal(number: int) -> str:
    """Return a word such as "second"."""
    if number <= len(_ORDINALS):
        return _ORDINALS[number - 1]
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, as in "1 item" or "3 items"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def so_many(number: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun as papers write it, as in "one item" or "12 items"."""
    return f"{spelled(number)} {noun if number == 1 else plural or noun + 's'}"


def joined(parts: Iterable[str], conjunction: str = "and") -> str:
    """Return one or more parts as a list in prose, as in "a, b and c"."""
    *others, last = parts
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def capitalised(text: str) -> str:
    """Return the text with a capital first letter, unless it begins with a name such as nDCG."""
    first_word = text.partition(" ")[0]
    return text[:1].upper() + text[1:] if first_word[1:] == first_word[1:].lower() else text


def continued(text: str) -> str:
    """Return a sentence with a small first letter, so that it can continue another."""
    return text[0].lower() + text[1:]


def quoted(text: str) -> str:
    """Return a text on one line and in quotation marks. Those within it become single ones."""
    inner = " ".join(text.split()).translate(str.maketrans("“”", "‘’"))
    return f"“{inner}”"


def sentence(text: str) -> str:
    """Return the text with a capital letter, and with a full stop unless a quotation has one."""
    return capitalised(text) + ("" if re.search(r"[.?!]”?$", text) else ".")
