"""The items that a study shows."""

import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from recommender_core.errors import InputError, InputErrors
from recommender_core.files.tables.reading import Table, read_table
from recommender_core.files.tables.writing import write_table

ELICITATION, RECOMMENDATION = POOLS = "elicitation", "recommendation"
COLUMNS = ("item", "title", "description", "image", "category", "pool")
MAX_ITEMS = 20_000
MAX_ID_LENGTH = 100
MAX_TEXT_LENGTH = 5000
_MAX_LISTED = 50
ANY_LANGUAGE = ""
_TRANSLATED = ("title", "text", "description")
_PLAINLY_A_LANGUAGE = re.compile(r"(?!id$|no$|nr$)[a-z]{2}(-[a-z]{2})?")
"""Such as de or pt-br. `title_id` is Indonesian only in a study in that language."""


@dataclass(frozen=True)
class Item:
    id: str
    titles: Mapping[str, str]
    """By language; the column `title` is under ANY_LANGUAGE."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    category: str = ""
    pool: str = ""
    image: str = ""
    cells: Mapping[str, str] = field(default_factory=dict)
    """The researcher's own columns, such as a year or a price."""
    row: int = field(default=0, compare=False)
    """In its file, for messages; 0 if it is from none."""


class Catalogue:
    def __init__(self, items: Sequence[Item]) -> None:
        self.own_columns = tuple(dict.fromkeys(name for item in items for name in item.cells))
        self.pools_given = any(item.pool for item in items)
        self.items = tuple(items if self.pools_given else _with_pools(items))
        self.ids = tuple(item.id for item in self.items)
        self._by_id = dict(zip(self.ids, self.items, strict=True))
        self._pools = {p: tuple(item.id for item in self.items if item.pool == p) for p in POOLS}

    def pool(self, name: str) -> tuple[str, ...]:
        return self._pools[name]

    def undivided(self) -> "Catalogue":
        """With every item in both pools."""
        whole = Catalogue([replace(item, pool="") for item in self.items])
        whole._pools = dict.fromkeys(POOLS, self.ids)
        return whole

    def title(self, item: str, language: str = ANY_LANGUAGE) -> str:
        return _in_language(self._by_id[item].titles, language)

    def description(self, item: str, language: str = ANY_LANGUAGE) -> str:
        return _in_language(self._by_id[item].descriptions, language)

    def image(self, item: str) -> str:
        return self._by_id[item].image

    def category(self, item: str) -> str:
        return self._by_id[item].category

    def cell(self, item: str, column: str, language: str = ANY_LANGUAGE) -> str:
        """The text in any column. A column such as `genre_de` translates `genre`."""
        entry = self._by_id[item]
        translated = entry.cells.get(f"{column}_{language.replace('-', '_')}")
        if translated or column not in COLUMNS:
            return translated or entry.cells.get(column, "")
        if column in ("title", "description"):
            return getattr(self, column)(item, language)
        return item if column == "item" else getattr(entry, column)


def _in_language(texts: Mapping[str, str], language: str) -> str:
    return texts.get(language) or texts.get(ANY_LANGUAGE, "")


def _with_pools(items: Sequence[Item]) -> list[Item]:
    """Alternate within each category, in an order that sorting the file does not change."""
    order = sorted(items, key=lambda item: (item.category, zlib.crc32(item.id.encode()), item.id))
    pools = {item.id: POOLS[place % 2] for place, item in enumerate(order)}
    return [replace(item, pool=pools[item.id]) for item in items]


def read_catalogue(
    path: Path, problems: list[InputError] | None = None, languages: Collection[str] = ()
) -> Catalogue:
    """Faulty rows raise InputErrors, or go to `problems` so that the rest can be checked.

    `languages` are the study's. They tell a translation such as `title_fil` from `title_url`.
    """
    aliases = {"text": "title", "id": "item", "item_id": "item"}
    table = read_table(path, ["item", "title"], aliases)
    if not 0 < len(table) <= MAX_ITEMS:
        message = f"A catalogue needs from 1 to {MAX_ITEMS:,} items; this has {len(table):,}."
        raise InputError(message, file=path)
    own = [c for c in table.frame if c not in COLUMNS and not _is_translation(c, languages)]
    spellings: dict[str, str] = {}
    items = [
        Item(
            id=row["item"],
            titles=_by_language(row, "text", own) | _by_language(row, "title", own),
            descriptions=_by_language(row, "description", own),
            category=spellings.setdefault((name := row.get("category", "")).casefold(), name),
            pool=row.get("pool", "").lower(),
            image=row.get("image", ""),
            cells={column: row[column] for column in own},
            row=number,
        )
        for number, row in table.frame.to_dict("index").items()
    ]
    faults = _problems(table, items)[:_MAX_LISTED]
    if problems is not None:
        problems += faults
    elif faults:
        raise InputErrors(faults)
    return Catalogue([item for item in items if item.id])


def _is_translation(column: str, languages: Collection[str]) -> bool:
    start, _, ending = column.partition("_")
    language = ending.replace("_", "-")
    is_language = language in languages or bool(_PLAINLY_A_LANGUAGE.fullmatch(language))
    return start in _TRANSLATED and is_language


def _by_language(row: Mapping[str, str], column: str, own: Collection[str]) -> dict[str, str]:
    return {
        name.removeprefix(column).lstrip("_").replace("_", "-"): text
        for name, text in row.items()
        if text and (name == column or (name.startswith(f"{column}_") and name not in own))
    }


def _problems(table: Table, items: Sequence[Item]) -> list[InputError]:
    problems: list[InputError] = []
    first_rows: dict[str, int] = {}
    pools_given = any(item.pool for item in items)
    for position, item in enumerate(items):
        texts = [*item.titles.values(), *item.descriptions.values()]
        faults = {
            "`item` is empty. Give each item an ID.": not item.id,
            f"An ID is one line of at most {MAX_ID_LENGTH} characters. Shorten it.": (
                len(item.id) > MAX_ID_LENGTH or not item.id.isprintable()
            ),
            f"The ID `{item.id}` is a duplicate of row {first_rows.get(item.id)}. Change one.": (
                item.id and item.id in first_rows
            ),
            "`title` is empty. Fill it in, or remove the row.": ANY_LANGUAGE not in item.titles,
            f"A text may have {MAX_TEXT_LENGTH:,} characters. Shorten it.": (
                max(map(len, texts), default=0) > MAX_TEXT_LENGTH
            ),
            f"`pool` must be {' or '.join(POOLS)}, or empty in every row; found {item.pool!r}.": (
                pools_given and item.pool not in POOLS
            ),
        }
        problems += [table.error(position, fault) for fault, found in faults.items() if found]
        first_rows.setdefault(item.id, table.frame.index[position])
    return problems


def write_catalogue(catalogue: Catalogue, path: Path, with_pools: bool = True) -> None:
    """Pools that are written stay as they are when items are added."""
    rows = [
        {"item": item.id, "pool": item.pool, "category": item.category, "image": item.image}
        | {f"title_{language}".rstrip("_"): text for language, text in item.titles.items()}
        | {f"description_{lang}".rstrip("_"): text for lang, text in item.descriptions.items()}
        | dict(item.cells)
        for item in catalogue.items
    ]
    header = list(dict.fromkeys(name for row in rows for name, cell in row.items() if cell))
    header = [name for name in header if with_pools or name != "pool"]
    write_table(path, header, (map(row.get, header) for row in rows))
