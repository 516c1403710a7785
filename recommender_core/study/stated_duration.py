"""How long a study says that it takes, in the words that people read before they consent."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from recommender_core.experiment.content.texts import Texts, has_defaults
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.consent.consent import ConsentScreen
from recommender_core.experiment.screens.sequence import Sequence

_SMALL_NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen",
    "eine zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn "
    "sechzehn siebzehn achtzehn neunzehn",
)
_TENS = (
    "twenty thirty forty fifty sixty seventy eighty ninety",
    "zwanzig dreissig vierzig fünfzig sechzig siebzig achtzig neunzig",
)
_NUMBERS = {word: n for words in _SMALL_NUMBERS for n, word in enumerate(words.split(), 1)}
_NUMBERS |= {word: 10 * n for words in _TENS for n, word in enumerate(words.split(), 2)}
_NUMBERS |= {"an": 1, "ein": 1}
_WORD = "|".join(sorted(_NUMBERS, key=len, reverse=True))
# In "10 to 15 minutes" this finds the upper end. Words join as in twenty-five and fünfundzwanzig.
_DURATION = re.compile(
    rf"(?:(?P<digits>\d+(?:[.,]\d+)?)|\b(?P<words>(?:{_WORD})(?:(?:[ -]|und)(?:{_WORD}))?))[ -]?"
    r"(?:(?P<hours>hours?\b|stunden?\b)|min(?:s?\b|[uú]t)|минут|分)"
)
_IDIOMS = {
    r"(three quarters of an hour|(eine )?dreiviertelstunde)": "45 minutes",
    r"((a )?quarter of an hour|(eine )?viertelstunde)": "15 minutes",
    r"(an hour and a half|(anderthalb|eineinhalb) stunden)": "90 minutes",
    r"(half an hour|(eine )?halbe stunde)": "30 minutes",
}
_TELLS_OF_LENGTH = re.compile(
    r"\b(take|last|need|require|duration|length|time|about|approx|around|roughly|long)"
    r"|-minute|dauer|brauch|benötig|zeit|etwa|ungefähr|\bca\b"
)
_TELLS_OF_SOMETHING_ELSE = re.compile(r"\b(each|every|within|after|jede[rs]?|innerhalb|nach)\b")
_HOURLY_RATE = re.compile(r"(\d|[£$€]|pounds|dollars|euros|gbp|usd|eur)\s+an\s+hour")
_LEEWAY = 1.25
_LONGEST_STUDY = 180
"""In minutes. A longer time is that of something else, such as the wait for payment."""


class Statement(NamedTuple):
    minutes: int
    language: str
    key: str
    """Of the text that says so."""

    def is_far_below(self, minutes: float) -> bool:
        """Whether people who need so long were misled, although "about" allows for some more."""
        return minutes > _LEEWAY * self.minutes + 1


def stated_durations(study: Study) -> list[Statement]:
    """One for each language whose consent page gives a time for what the study runs now."""
    consent = Sequence(study.plan, study.mode).first(ConsentScreen)
    found = []
    for texts in study.texts.values():
        body = consent.text_key("text") if consent else ""
        keys = [f"consent.{study.mode}", body if body in texts else "consent.body"]
        statements = [
            Statement(minutes, texts.language, key)
            for key in ("interface.study_title", *keys)
            for minutes in _minutes_in(texts, key)
        ]
        if statements:
            # Other times may be a part's, a limit or the credit, so the most plausible one counts.
            expected = expected_minutes(study).longest
            found.append(min(statements, key=lambda each: abs(math.log(each.minutes / expected))))
    return found


def _minutes_in(texts: Texts, key: str) -> Iterator[int]:
    """Number words are known in English and German. Other languages need digits."""
    text = _HOURLY_RATE.sub("", texts.text(key).casefold().replace("*", ""))
    for idiom, plain in _IDIOMS.items():
        text = re.sub(idiom, plain, text)
    for sentence in re.split(r"(?<!\bca)(?<!approx)[.!?]\s|\n\s*\n", text):
        sentence = " ".join(sentence.split())
        for found in _DURATION.finditer(sentence):
            if has_defaults(texts.language) and not _is_about_the_study(sentence, found.start()):
                continue
            if found["digits"]:
                number = float(found["digits"].replace(",", "."))
            else:
                number = _number_of(found["words"])
            minutes = math.ceil(number * (60 if found["hours"] else 1))
            if 0 < minutes <= _LONGEST_STUDY:
                yield minutes


def _number_of(words: str) -> int:
    """Twenty-five is a sum, and of the range ten-fifteen the upper end counts."""
    parts = [_NUMBERS[word] for word in re.findall(_WORD, words)]
    return sum(parts) if min(parts) < 10 and max(parts) >= 20 else max(parts)


def _is_about_the_study(sentence: str, position: int) -> bool:
    """Not so in "each clip lasts a minute" or "you are paid within an hour"."""
    words_before = " ".join(sentence[:position].split()[-4:])
    is_other = _TELLS_OF_SOMETHING_ELSE.search(words_before)
    return bool(_TELLS_OF_LENGTH.search(sentence)) and not is_other
