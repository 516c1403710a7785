"""Titles and categories that are valid, but hardly what the researcher meant."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator

from recommender_core.files.catalogue import Catalogue, Item

_SPREADSHEET_DATE = re.compile(r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d")
_ENTITY = re.compile(r"&#?\w+;")
# UTF-8 read as Windows-1252: a lead byte, then bytes from 0x80 to 0xBF, as those characters.
_TAIL = f"[\x80-\xbf{bytes(range(0x80, 0xA0)).decode('windows-1252', 'ignore')}]"
_GARBLED = re.compile(
    f"[ÂÃ]{_TAIL}|(?<=[a-z])[ÄÅ]{_TAIL}|[âð]{_TAIL}{{2}}"
    f"|(?:[Â-ß]{_TAIL}|[à-ï]{_TAIL}{{2}}){{2}}|[\x80-\x9f\ufffd]"
)
# Other encodings read as Windows-1252, which has no letters for their alphabets.
_OTHER_ALPHABET = re.compile(
    "|".join(
        (
            r"(?<![^\W\d])[À-ÿ]{3,}(?![^\W\d])",  # A word of accents only: Âîéíà for Война.
            "(?=[¡-ÿ]{0,3}[À-ÿ])[¡-ÿ]{5}",  # Chinese, Korean or Thai.
            "(?:[ƒ‚].){2}",  # Japanese.
            "[A-Za-z][³¹¼¾¿£¥±¶][a-zà-ÿ]",  # Ma³y for Mały.
            "ø[íá]|ýþ|ðý",  # Czech ří and Turkish ış.
            "[A-Za-z][„‚ƒ†‡ˆ‰][a-z]",  # M„rchen from DOS.
            "[A-Za-z][ŠŸ][a-z]|[a-z]Ž",  # FŸr and CafŽ from an old Mac.
            r"^[\W\d]*\?\?[\W\d]*$",  # Excel saves what Windows-1252 lacks as question marks.
        )
    )
)
_ESCAPE = re.compile(r"""\\(["',]|u[0-9a-fA-F]{4}|x[0-9a-f]{2}|n(?![a-z])|$)""")
_TABLE_ROW = re.compile(r"\n[\w-]{1,40}[,;|\t][^\W\d]")
_MAX_NAMED = 10


def catalogue_doubts(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """Each doubt's place in the file, and a message with the cause and the cure."""
    yield from _odd_titles(catalogue)
    yield from _odd_texts(
        catalogue, _entity, "is HTML, and participants will see it so. Type the character itself"
    )
    yield from _odd_texts(
        catalogue,
        _matching(_GARBLED, _OTHER_ALPHABET),
        "looks garbled by a wrong encoding. Save the original as CSV (UTF-8) or .xlsx, or type "
        "it again",
    )
    yield from _odd_texts(
        catalogue,
        _matching(_ESCAPE),
        "has a backslash, and participants will see it. Type the character itself; within a "
        'cell in quotation marks, write "" for "',
    )
    yield from _odd_texts(
        catalogue,
        _matching(_TABLE_ROW),
        "looks like further rows, which two quotation marks have joined. Check those marks",
    )
    yield from _similar_categories(catalogue)


def place_of(item: Item) -> str:
    return f"row {item.row}, item {item.id}" if item.row else f"item {item.id}"


def _odd_titles(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    titles = [(item, catalogue.title(item.id)) for item in catalogue.items]
    counts = Counter(title for _, title in titles)
    if twins := [item for item, title in titles if title and counts[title] > 1]:
        yield place_of(twins[0]), f"{len(twins)} items share a title with another. Tell them apart."
    if dates := [item for item, title in titles if _SPREADSHEET_DATE.fullmatch(title)]:
        cause = f"A spreadsheet seems to have turned {len(dates)} title(s) into a date or time"
        yield place_of(dates[0]), f"{cause}. Type them again."


def _entity(text: str) -> bool:
    return any(not html.unescape(found).endswith(";") for found in _ENTITY.findall(text))


def _matching(*patterns: re.Pattern[str]) -> Callable[[str], bool]:
    return lambda text: any(pattern.search(text) for pattern in patterns)


def _odd_texts(
    catalogue: Catalogue, is_odd: Callable[[str], bool], verdict: str
) -> Iterator[tuple[str, str]]:
    found = []
    for item in catalogue.items:
        texts = [*item.titles.values(), *item.descriptions.values(), item.category]
        found += [(item, text) for text in texts if is_odd(text)][:1]
    for item, text in found[:_MAX_NAMED]:
        yield place_of(item), f"Part of {text!r:.80} {verdict}."
    if len(found) > _MAX_NAMED:
        others = len(found) - _MAX_NAMED
        yield (
            place_of(found[_MAX_NAMED][0]),
            f"From here on, text in {others:,} more item(s) {verdict}.",
        )


def _similar_categories(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    first_items: dict[str, Item] = {}
    for item in catalogue.items:
        first_items.setdefault(item.category, item)
    spellings: dict[str, str] = {}
    for category, item in first_items.items():
        key = _bare(category)
        other = spellings.setdefault(key, category)
        if key and other != category:
            message = f"`{other}` and `{category}` count as two categories. If they are one, "
            yield place_of(item), f"{message}spell it one way."


def _bare(category: str) -> str:
    """Without case, accents, spaces, punctuation and a plural's s. C, C# and C++ stay apart."""
    letters = unicodedata.normalize("NFKD", category.casefold().replace("&", "and"))
    # Between digits a mark has a meaning: 1.5 is not 15.
    bare = re.sub(r"(?<!\d)[-_.,;:!?/'’\s\u0300-\u036f]|[.,;:\s]+$", "", letters)
    return bare.removesuffix("s")
