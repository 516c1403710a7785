"""Recognise text that was read in the wrong encoding, so that the researcher can be warned.

A table that is not Unicode is read as Windows-1252. The patterns here are what other encodings
then look like. They also find text that was garbled before its file was saved.
"""

import re
from collections.abc import Iterable

# UTF-8 shows a lead byte, and then bytes from 0x80 to 0xBF. One stray byte in a file causes this.
_TAIL = f"[\x80-\xbf{bytes(range(0x80, 0xA0)).decode('windows-1252', 'ignore')}]"
_KANJI = "[ˆ‰Š‹ŒŽ‘’“”•–—˜][^ -?]"
_SIGNS_OF_UTF_8 = (
    f"[ÂÃ]{_TAIL}|(?<=[a-z])[ÄÅ]{_TAIL}|[âð]{_TAIL}{{2}}",  # KÃ¶nig for König.
    f"(?:[Â-ß]{_TAIL}|[à-ï]{_TAIL}{{2}}){{2}}",  # Other alphabets.
)
_SIGNS_OF_OTHER_ENCODINGS = (
    *_SIGNS_OF_UTF_8,
    "[\x80-\x9f\ufffd]",  # Bytes that are no character.
    r"(?<![^\W\d])[À-ÿ]{3,}(?![^\W\d])",  # A word of accents only: Âîéíà for Война.
    "(?=[¡-ÿ]{0,3}[À-ÿ])[¡-ÿ]{5}",  # Chinese, Korean or Thai.
    "(?:[ƒ‚].){2}",  # Japanese kana.
    rf"^(?:{_KANJI}){{2,}}[\s\d]*$",  # A Japanese name: ŽR“c for 山田.
    "[A-Za-z][³¹¼¾¿£¥±¶][a-zà-ÿ]",  # Ma³y for Mały.
    "ø[íá]|ýþ|ðý",  # Czech ří and Turkish ış.
    "[A-Za-z][„‚ƒ†‡ˆ‰][a-z]",  # M„rchen from DOS.
    "[A-Za-z][ŠŸ][a-z]|[a-z]Ž",  # FŸr and CafŽ from an old Mac.
)
_OTHER_ENCODING = re.compile("|".join(_SIGNS_OF_OTHER_ENCODINGS))
_UTF_8 = re.compile("|".join(_SIGNS_OF_UTF_8))
_QUESTION_MARKS = re.compile(r"[\W\d]*\?\?[\W\d]*")


def looks_like_misread_utf_8(text: str) -> bool:
    """Tell whether a text looks like UTF-8 that was read as Windows-1252.

    These signs are the surest, so this test also suits whatever participants may have typed.
    """
    return bool(_UTF_8.search(text))


def looks_misread(text: str) -> bool:
    """Tell whether a text looks like another encoding that was read as Windows-1252."""
    return not text.isascii() and bool(_OTHER_ENCODING.search(text))


def looks_garbled(text: str) -> bool:
    """Tell whether a name or a title looks misread, or has lost its letters.

    Excel saves the characters that Windows-1252 lacks as question marks. Do not use this for
    participants' answers, in which "???" is meant.
    """
    has_lost_letters = "??" in text and bool(_QUESTION_MARKS.fullmatch(text))
    return has_lost_letters or looks_misread(text)


def note_on_garbled(noun: str, names: Iterable[str]) -> list[str]:
    """Return a note on the first of the names that looks garbled, or no note if none does."""
    name = next(filter(looks_garbled, names), None)
    if name is None:
        return []
    return [f"The {noun} `{name:.100}` looks garbled by a wrong encoding. Save the file as UTF-8."]
