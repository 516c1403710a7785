"""Find the texts and numbers of a catalogue that are valid, but hardly what was meant."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from recommender_core.errors import Finding, Objection
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue, Item
from recommender_core.files.garbled_text import looks_garbled
from recommender_core.files.tables.reading import maybe_thousands, number_in

_SPREADSHEET_DATE = re.compile(r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d")
HTML_TAG = re.compile(
    r"<!--|</[a-z]+>|</?(a|audio|b|big|blockquote|br|button|center|code|del|details|div|em|font"
    r"|h[1-6]|hr|i|iframe|img|input|li|mark|ol|p|pre|s|script|small|span|strong|style|sub|summary"
    r"|sup|svg|table|tbody|td|th|thead|tr|u|ul|video)(\s[^<>]*)?/?>",
    re.IGNORECASE,
)
"""This finds what is surely HTML. A word in angle brackets, such as <Enter>, is not."""
HTML_ENTITY = re.compile(r"&#?\w+;")
_ESCAPE = re.compile(r"""\\(["',]|u[0-9a-fA-F]{4}|x[0-9a-f]{2}|n(?![a-z])|$)""")
_TABLE_ROW = re.compile(r"\n[\w-]{1,40}[,;|\t][^\W\d]")
_IN_GROUPS = re.compile(r"[1-9]\d{0,2}([.,'’\s]\d{3})+([.,]\d+)?")
_MAX_NAMED = 10


def catalogue_doubts(catalogue: Catalogue) -> Iterator[Finding]:
    """Yield the place of each doubtful text, and a message with the cause and the cure."""
    yield from _odd_titles(catalogue)
    yield from _odd_texts(
        catalogue,
        _has_html_entity,
        "is HTML, and participants will see it so. Type the character itself",
    )
    yield from _odd_texts(
        catalogue,
        HTML_TAG.search,
        "has an HTML tag, and participants will see it as it stands. Remove the tag; an empty line "
        "starts a paragraph",
        in_every_column=True,
    )
    yield from garbled_texts(catalogue)
    yield from _odd_texts(
        catalogue,
        _ESCAPE.search,
        "has a backslash, and participants will see it. Type the character itself; within a "
        'cell in quotation marks, write "" for "',
    )
    yield from _odd_texts(
        catalogue,
        _TABLE_ROW.search,
        "looks like further rows, which two quotation marks have joined. Check those marks",
    )
    yield from _similar_categories(catalogue)


def garbled_texts(catalogue: Catalogue) -> Iterator[Finding]:
    """Yield a doubt for the items that have a garbled text in any column."""
    yield from _odd_texts(
        catalogue,
        looks_garbled,
        "looks garbled by a wrong encoding. Save the original as CSV (UTF-8) or .xlsx, or type "
        "it again",
        in_every_column=True,
    )


def place_of_item(item: Item) -> str:
    """Return where an item stands in its file, for a message."""
    return f"row {item.row}, item {item.id}" if item.row else f"item {item.id}"


def _odd_titles(catalogue: Catalogue) -> Iterator[Finding]:
    """Yield a doubt if items share a title, and one if a spreadsheet has made dates of titles."""
    titles = [(item, catalogue.title(item.id)) for item in catalogue.items]
    counts = Counter(title for _, title in titles)
    if twins := [item for item, title in titles if title and counts[title] > 1]:
        message = f"{len(twins)} items share a title with another. Tell them apart."
        yield place_of_item(twins[0]), message
    if dates := [item for item, title in titles if _SPREADSHEET_DATE.fullmatch(title)]:
        cause = f"A spreadsheet seems to have turned {len(dates)} title(s) into a date or time"
        yield place_of_item(dates[0]), f"{cause}. Type them again."


def _has_html_entity(text: str) -> bool:
    return any(not html.unescape(found).endswith(";") for found in HTML_ENTITY.findall(text))


def _odd_texts(
    catalogue: Catalogue,
    is_odd: Callable[[str], object],
    verdict: str,
    in_every_column: bool = False,
) -> Iterator[Finding]:
    """Yield the `verdict` for the first few items that have an odd text, and count the others.

    Titles, descriptions and categories are looked at, or all cells if `in_every_column` is set.
    """
    found = []
    for item in catalogue.items:
        texts = [*item.titles.values(), *item.descriptions.values(), item.category]
        if in_every_column:
            texts += [item.id, *item.cells.values()]
        if odd_text := next(filter(is_odd, texts), None):
            found.append((item, odd_text))
    for item, text in found[:_MAX_NAMED]:
        yield place_of_item(item), f"Part of {text!r:.80} {verdict}."
    if others := found[_MAX_NAMED:]:
        message = f"From here on, text in {len(others):,} more item(s) {verdict}."
        yield place_of_item(others[0][0]), message


def _similar_categories(catalogue: Catalogue) -> Iterator[Finding]:
    """Yield a doubt for each category that differs from an earlier one only in its spelling."""
    first_items: dict[str, Item] = {}
    for item in catalogue.items:
        first_items.setdefault(item.category, item)
    spellings: dict[str, str] = {}
    for category, item in first_items.items():
        key = _bare_spelling(category)
        other = spellings.setdefault(key, category)
        if key and other != category:
            message = f"`{other}` and `{category}` count as two categories. If they are one, "
            yield place_of_item(item), f"{message}spell it one way."


def _bare_spelling(category: str) -> str:
    """Remove case, accents, spaces, punctuation and a plural's s. C, C# and C++ stay apart."""
    letters = unicodedata.normalize("NFKD", category.casefold().replace("&", "and"))
    # Between digits a mark has a meaning: 1.5 is not 15.
    bare = re.sub(r"(?<!\d)[-_.,;:!?/'’\s\u0300-\u036f]|[.,;:\s]+$", "", letters)
    return bare.removesuffix("s")


def ambiguous_numbers(catalogue: Catalogue, file: Path) -> Iterator[Objection]:
    """Yield an objection for each own column with a number like 1,299, which may mean thousands.

    Recommenders and the measures of a pick read these columns as numbers.
    """
    pool = catalogue.pool(RECOMMENDATION)
    for column in catalogue.own_columns:
        cells = [item.cells.get(column, "") for item in catalogue.items]
        doubtful = _count_with_separator(cells) if column == "popularity" else ""
        # A column of text is only ever shown.
        holds_numbers = all(number_in(catalogue.cell(item, column)) is not None for item in pool)
        if not doubtful and holds_numbers:
            doubtful = _decimal_or_thousands(cells)
        if doubtful:
            message = (
                f"{doubtful} in `{column}` may mean thousands or a decimal. Save the column "
                "without thousands separators. If it is a decimal, add a 0 at its end."
            )
            place = place_of_item(catalogue.items[cells.index(doubtful)])
            yield Objection(message, file=file, place=place)


def _count_with_separator(counts: Sequence[str]) -> str:
    """Return a count such as 1,299 or 1 299 among whole numbers, or "" if there is none."""
    others = [cell for cell in counts if cell and not cell.isdigit()]
    has_long_count = any(cell.isdigit() and len(cell) > 1 for cell in counts)
    is_grouped = others and has_long_count and all(map(_IN_GROUPS.fullmatch, others))
    return others[0] if is_grouped else ""


def _decimal_or_thousands(cells: Sequence[str]) -> str:
    """Return a cell such as 1,299, or "" if the other cells show that its mark is a decimal one."""
    numbers = [cell for cell in cells if number_in(cell) is not None]
    with_comma = [cell for cell in numbers if "," in cell]
    with_point = [cell for cell in numbers if "." in cell]
    # Three decimals are usual after a point. After a comma, they are thousands as often as not.
    if with_comma and all(map(maybe_thousands, with_comma)):
        return with_comma[0]
    if with_comma and with_point:
        return next(filter(maybe_thousands, with_point + with_comma), "")
    return ""
