"""Find how long a study says that it takes, in the texts that people read before they consent."""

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


def _number_words() -> dict[str, int]:
    """Return the value of each English and German word for a number."""
    values = {"an": 1, "ein": 1}
    for words in _SMALL_NUMBERS:
        values.update(zip(words.split(), range(1, 20), strict=True))
    for words in _TENS:
        values.update(zip(words.split(), range(20, 100, 10), strict=True))
    return values


_NUMBERS = _number_words()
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
_SENTENCE_END = re.compile(r"(?<!\bca)(?<!approx)[.!?]\s|\n\s*\n")
_LEEWAY = 1.25
"""A study that says "about" may take so many times as long, plus one minute."""
_LONGEST_STUDY_MINUTES = 180
"""A longer time is that of something else, such as the wait for payment."""


class StatedDuration(NamedTuple):
    """A StatedDuration is the length of the study that the consent gives in one language."""

    minutes: int
    language: str
    key: str
    """The key of the text that says so."""

    def is_far_below(self, minutes: float) -> bool:
        """Tell whether people who really need so many minutes were misled."""
        return minutes > _LEEWAY * self.minutes + 1


def stated_durations(study: Study) -> list[StatedDuration]:
    """Return the stated length of the pilot or experiment, for each language that states one."""
    consent = Sequence(study.plan, study.mode).first(ConsentScreen)
    own_body = consent.text_key("text") if consent else ""
    found = []
    for texts in study.texts.values():
        body = own_body if own_body in texts else "consent.body"
        stated = []
        for key in ("interface.study_title", f"consent.{study.mode}", body):
            for minutes in _minutes_in(texts, key):
                stated.append(StatedDuration(minutes, texts.language, key))
        if stated:
            # Other times may be a part's, a limit or the credit, so the most plausible one counts.
            expected = expected_minutes(study).longest
            found.append(min(stated, key=lambda each: abs(math.log(each.minutes / expected))))
    return found


def _minutes_in(texts: Texts, key: str) -> Iterator[int]:
    """Yield, in minutes, each time in a text that could be the study's length.

    Words for numbers are known in English and German. Other languages need digits.
    """
    text = _HOURLY_RATE.sub("", texts.text(key).casefold().replace("*", ""))
    for idiom, plain in _IDIOMS.items():
        text = re.sub(idiom, plain, text)
    for sentence in _SENTENCE_END.split(text):
        sentence = " ".join(sentence.split())
        for found in _DURATION.finditer(sentence):
            if has_defaults(texts.language) and not _is_about_the_study(sentence, found.start()):
                continue
            if found["digits"]:
                number = float(found["digits"].replace(",", "."))
            else:
                number = _number_of(found["words"])
            minutes = math.ceil(number * 60 if found["hours"] else number)
            if 0 < minutes <= _LONGEST_STUDY_MINUTES:
                yield minutes


def _number_of(words: str) -> int:
    """Return the sum for words like twenty-five, and the upper end for a range like ten-fifteen."""
    parts = [_NUMBERS[word] for word in re.findall(_WORD, words)]
    is_tens_and_units = min(parts) < 10 and max(parts) >= 20
    return sum(parts) if is_tens_and_units else max(parts)


def _is_about_the_study(sentence: str, position: int) -> bool:
    """Tell whether the time at this position in the sentence is the length of the whole study.

    It is not in "each clip lasts a minute" or in "you are paid within an hour".
    """
    words_before = " ".join(sentence[:position].split()[-4:])
    if _TELLS_OF_SOMETHING_ELSE.search(words_before):
        return False
    return bool(_TELLS_OF_LENGTH.search(sentence))
