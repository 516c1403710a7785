"""Read, hold and write a catalogue: the items that a study shows, from its items.csv."""

import re
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean

from recommender_core.errors import InputError, InputErrors, nearest_name
from recommender_core.files.tables.reading import Table, read_table
from recommender_core.files.tables.writing import write_table

ELICITATION = "elicitation"
RECOMMENDATION = "recommendation"
POOLS = (ELICITATION, RECOMMENDATION)
"""People choose among the items of the first pool, and are recommended those of the second."""
COLUMNS = ("item", "title", "description", "image", "category", "pool")
"""These columns have a fixed meaning. Any other is a translation, or the researcher's own."""
MAX_ITEMS = 20_000
MAX_ID_LENGTH = 100
MAX_TEXT_LENGTH = 5000
_MOST_FAULTS_LISTED = 50
_LONGEST_NAME = 80
"""Titles that have more characters than this, on average, are texts and no names."""
ANY_LANGUAGE = ""
_TRANSLATED = ("title", "text", "description")
_PLAINLY_A_LANGUAGE = re.compile(r"(?!id$|no$|nr$)[a-z]{2}(-[a-z]{2})?")
"""de and pt-br are plainly languages. `title_id` is Indonesian only in an Indonesian study."""


@dataclass(frozen=True)
class Item:
    """An Item is one row of a catalogue."""

    id: str
    titles: Mapping[str, str]
    """Titles are by language. The column `title` stands under ANY_LANGUAGE."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    category: str = ""
    pool: str = ""
    image: str = ""
    cells: Mapping[str, str] = field(default_factory=dict)
    """The researcher's own columns, such as a year or a price, are kept here by name."""
    row: int = field(default=0, compare=False)
    """Messages name this row of the item's file. It is 0 if the item is from no file."""


class Catalogue:
    """A Catalogue holds a study's items, and looks up their texts by ID.

    If no item names its pool, the items are split evenly between the two pools.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        self.own_columns = tuple(dict.fromkeys(name for item in items for name in item.cells))
        self.pools_given = any(item.pool for item in items)
        self.items = tuple(items if self.pools_given else _with_pools(items))
        self.ids = tuple(item.id for item in self.items)
        self._by_id = dict(zip(self.ids, self.items, strict=True))
        self._pools = {p: tuple(item.id for item in self.items if item.pool == p) for p in POOLS}

    def pool(self, name: str) -> tuple[str, ...]:
        """Return the IDs of the items in one of the POOLS."""
        return self._pools[name]

    def undivided(self) -> "Catalogue":
        """Return this catalogue with every item in both pools."""
        whole = Catalogue([replace(item, pool="") for item in self.items])
        whole._pools = dict.fromkeys(POOLS, self.ids)
        return whole

    def title(self, item: str, language: str = ANY_LANGUAGE) -> str:
        """Return an item's title in this language, or its general title if it has none."""
        return _in_language(self._by_id[item].titles, language)

    def description(self, item: str, language: str = ANY_LANGUAGE) -> str:
        return _in_language(self._by_id[item].descriptions, language)

    def image(self, item: str) -> str:
        return self._by_id[item].image

    def category(self, item: str) -> str:
        return self._by_id[item].category

    def cell(self, item: str, column: str, language: str = ANY_LANGUAGE) -> str:
        """Return an item's text in any column. A column such as `genre_de` translates `genre`."""
        entry = self._by_id[item]
        translated = entry.cells.get(f"{column}_{language.replace('-', '_')}")
        if translated:
            return translated
        if column not in COLUMNS:
            return entry.cells.get(column, "")
        if column == "title":
            return self.title(item, language)
        if column == "description":
            return self.description(item, language)
        return item if column == "item" else getattr(entry, column)

    def parts_of_cell(self, item: str, column: str, language: str = ANY_LANGUAGE) -> list[str]:
        """Return the entries of a cell such as Comedy|Drama. An empty cell has none."""
        cell = self.cell(item, column, language)
        if column in self._columns_of_whole_numbers:
            cell = cell.removesuffix(".0")
        return [part.strip() for part in cell.split("|") if part.strip()]

    @cached_property
    def _columns_of_whole_numbers(self) -> set[str]:
        """The columns that hold only numbers such as 1979.0, as pandas writes years with gaps."""
        return {
            column
            for column in self.own_columns
            if all(re.fullmatch(r"(\d+\.0)?", item.cells.get(column, "")) for item in self.items)
        }

    def require_column(self, column: str) -> None:
        """Raise an InputError if the catalogue has no such column."""
        columns = [*self.own_columns, *COLUMNS]
        if column not in columns:
            meant = nearest_name(column, columns, however_far=True)
            cure = f"Add it, or did you mean `{meant}`?"
            raise InputError(f"items.csv has no column `{column}`. {cure}")

    def require_filled(self, column: str) -> None:
        """Raise an InputError unless some item has an entry in this column."""
        self.require_column(column)
        if not any(self.cell(item, column) for item in self.ids):
            raise InputError(f"No item has a `{column}` in items.csv. Fill that column.")

    @cached_property
    def has_images(self) -> bool:
        return any(item.image for item in self.items)

    @cached_property
    def has_descriptions(self) -> bool:
        return any(item.descriptions for item in self.items)

    @cached_property
    def titles_are_texts(self) -> bool:
        """Whether the titles are whole texts, as jokes are, and not names or headlines."""
        if self.has_descriptions or not self.ids:
            return False
        return fmean(len(self.title(item)) for item in self.ids) > _LONGEST_NAME


def _in_language(texts: Mapping[str, str], language: str) -> str:
    return texts.get(language) or texts.get(ANY_LANGUAGE, "")


def _with_pools(items: Sequence[Item]) -> list[Item]:
    """Deal each category's items to the pools in turn, in an order that ignores the file's."""
    order = sorted(items, key=lambda item: (item.category, zlib.crc32(item.id.encode()), item.id))
    pools = {item.id: POOLS[place % 2] for place, item in enumerate(order)}
    return [replace(item, pool=pools[item.id]) for item in items]


def read_catalogue(
    path: Path, problems: list[InputError] | None = None, languages: Collection[str] = ()
) -> Catalogue:
    """Read a catalogue from a table.

    Faulty rows raise InputErrors, or go to `problems` if it is given, so that the rest of a study
    can be checked. `languages` are the study's. They tell a translation such as `title_fil` from
    an own column such as `title_url`.
    """
    aliases = {"text": "title", "id": "item", "item_id": "item"}
    table = read_table(path, ["item", "title"], aliases)
    if not 0 < len(table) <= MAX_ITEMS:
        message = f"A catalogue needs from 1 to {MAX_ITEMS:,} items; this has {len(table):,}."
        raise InputError(message, file=path)
    items = _items_in(table, languages)
    faults = _faulty_rows(table, items)[:_MOST_FAULTS_LISTED]
    if problems is not None:
        problems += faults
    elif faults:
        raise InputErrors(faults)
    return Catalogue([item for item in items if item.id])


def _items_in(table: Table, languages: Collection[str]) -> list[Item]:
    """Return an item for each row. Categories that differ only in case get the first spelling."""
    names = list(table.frame)
    own = [name for name in names if name not in COLUMNS and not _is_translation(name, languages)]
    columns = [table.text(name) for name in names]
    first_spellings: dict[str, str] = {}
    items = []
    for number, *cells in zip(table.frame.index.tolist(), *columns, strict=True):
        row = dict(zip(names, cells, strict=True))
        category = row.get("category", "")
        item = Item(
            id=row["item"],
            titles=_translations(row, "text", own) | _translations(row, "title", own),
            descriptions=_translations(row, "description", own),
            category=first_spellings.setdefault(category.casefold(), category),
            pool=row.get("pool", "").lower(),
            image=row.get("image", ""),
            cells={name: row[name] for name in own},
            row=number,
        )
        items.append(item)
    return items


def _is_translation(column: str, languages: Collection[str]) -> bool:
    """Tell whether a column is a title or a description in some language, as `title_de` is."""
    start, _, ending = column.partition("_")
    language = ending.replace("_", "-")
    is_language = language in languages or bool(_PLAINLY_A_LANGUAGE.fullmatch(language))
    return start in _TRANSLATED and is_language


def _translations(row: Mapping[str, str], column: str, own: Collection[str]) -> dict[str, str]:
    """Return by language the texts of a column such as `title`, and of those like `title_de`."""
    texts = {}
    for name, text in row.items():
        if not text or name in own:
            continue
        if name == column:
            texts[ANY_LANGUAGE] = text
        elif name.startswith(f"{column}_"):
            texts[name.removeprefix(f"{column}_").replace("_", "-")] = text
    return texts


def _faulty_rows(table: Table, items: Sequence[Item]) -> list[InputError]:
    """Return an error for each fault of each item, which names the item's row."""
    problems: list[InputError] = []
    first_rows: dict[str, int] = {}
    pools_given = any(item.pool for item in items)
    for position, item in enumerate(items):
        for fault in _faults_of(item, first_rows, pools_given):
            problems.append(table.error(position, fault))
        first_rows.setdefault(item.id, item.row)
    return problems


def _faults_of(item: Item, first_rows: Mapping[str, int], pools_given: bool) -> Iterator[str]:
    """Yield what is wrong with an item. `first_rows` has the row of each ID above it."""
    if not item.id:
        yield "`item` is empty. Give each item an ID."
    if len(item.id) > MAX_ID_LENGTH or not item.id.isprintable():
        yield f"An ID is one line of at most {MAX_ID_LENGTH} characters. Shorten it."
    if item.id and item.id in first_rows:
        yield f"The ID `{item.id}` is a duplicate of row {first_rows[item.id]}. Change one."
    if ANY_LANGUAGE not in item.titles:
        yield "`title` is empty. Fill it in, or remove the row."
    texts = [*item.titles.values(), *item.descriptions.values()]
    if any(len(text) > MAX_TEXT_LENGTH for text in texts):
        yield f"A text may have {MAX_TEXT_LENGTH:,} characters. Shorten it."
    if pools_given and item.pool not in POOLS:
        yield f"`pool` must be {' or '.join(POOLS)}, or empty in every row; found {item.pool!r}."


def write_catalogue(catalogue: Catalogue, path: Path, with_pools: bool = True) -> None:
    """Write a catalogue as CSV, without the columns that are empty.

    Pools that are written down stay as they are when the researcher adds items.
    """
    rows = [_row_of(item) for item in catalogue.items]
    filled: dict[str, str] = {}
    for row in rows:
        filled |= {name: cell for name, cell in row.items() if cell}
    header = [name for name in filled if with_pools or name != "pool"]
    write_table(path, header, (map(row.get, header) for row in rows))


def _row_of(item: Item) -> dict[str, str]:
    """Return an item's cells by the name of their column."""
    row = {"item": item.id, "pool": item.pool, "category": item.category, "image": item.image}
    for column, texts in (("title", item.titles), ("description", item.descriptions)):
        for language, text in texts.items():
            row[f"{column}_{language}" if language else column] = text
    return row | dict(item.cells)
