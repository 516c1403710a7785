"""Read the Jester data sets (Goldberg et al. 2001), and write them as recstudy's tables.

Jester comes in two parts: sheets of ratings with a row for each person, and the jokes' texts.
Each part may be a file, a folder or a zip. Start with `read_jester`.
"""

import hashlib
import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import MAX_TEXT_LENGTH
from recommender_core.files.tables.cells import (
    MAX_ROWS,
    CellGrid,
    check_size,
    decode,
    possible_grids,
    read_bytes,
)
from recommender_core.files.tables.header import MissingColumns
from recommender_core.files.tables.reading import Table, cleaned, read_table
from recommender_core.files.tables.writing import write_table
from recommender_core.files.training_data import ratings as rating_table
from recommender_core.files.training_data.downloads import is_archive, members_of

CITATION = (
    "Goldberg, Roeder, Gupta and Perkins, Eigentaste: A Constant Time Collaborative Filtering "
    "Algorithm, Information Retrieval 4(2), 2001"
)
_LAYOUT = (
    "Jester's layout has a row per person: the count of jokes rated, then a rating from -10 to "
    "10 for each joke, or 99."
)
_UNRATED = 99
_HIGHEST_RATING = 10
_MAX_SHARE_OUTSIDE_SCALE = 0.25
_NUMBER = re.compile(r"\s*[-+−]?\d*[.,]?\d+\s*")

_MAX_FILES = 5000
_TABLE_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx", ".xlsm")

_MAX_PAGE_BYTES = 100_000
_PAGE_NAME = re.compile(r"init(\d{1,6})\.html?", re.IGNORECASE | re.ASCII)
_BEGIN_OF_JOKE = re.compile(r"<!--\s*begin of joke\s*-->", re.IGNORECASE)
_END_OF_JOKE = re.compile(r"<!--\s*end of joke\s*-->", re.IGNORECASE)
_TAGS_THAT_BREAK_LINES = ("br", "p", "div", "li", "ul", "ol", "tr", "blockquote")
_COLUMN_ALIASES = {
    **dict.fromkeys(("id", "item_id", "joke_id", "jokeid", "number"), "item"),
    **dict.fromkeys(("title", "joke", "joke_text", "joketext"), "text"),
}


@dataclass(frozen=True, eq=False)
class Jester:
    """Jester holds the jokes of a data set, and everyone's ratings of them."""

    texts: dict[int, str]
    """The text of each joke by its number, in the order of the columns of `ratings`."""
    ratings: Floats
    """The ratings from 1 to 5, as people by jokes, with NaN where there is none."""
    dropped: int = 0
    """How many cells held neither a rating from -10 to 10 nor 99."""

    def write(self, folder: Path) -> None:
        """Write items.csv and ratings.csv into the folder."""
        write_table(folder / "items.csv", ["item", "text"], self.texts.items())
        write_table(folder / "ratings.csv", rating_table.COLUMNS, self._rating_rows())

    def _rating_rows(self) -> Iterator[tuple[int, int, float]]:
        for user, row in enumerate(self.ratings, start=1):
            for joke, rating in zip(self.texts, row.tolist(), strict=True):
                if not math.isnan(rating):
                    yield user, joke, rating


def read_jester(paths: Sequence[Path], texts_path: Path, leave_out: Collection[int] = ()) -> Jester:
    """Read the ratings in `paths` and the texts in `texts_path`, without the jokes left out."""
    texts = _read_texts(texts_path)
    ratings, dropped = _read_rating_files(paths)
    numbers = range(1, ratings.shape[1] + 1)
    if unknown := set(leave_out) - set(numbers):
        raise InputError(
            f"--leave-out names joke {min(unknown)}, but the jokes run from 1 to {len(numbers)}."
        )
    jokes = [joke for joke in numbers if joke not in leave_out]
    ratings = ratings[:, [joke - 1 for joke in jokes]]
    count = np.count_nonzero(np.isfinite(ratings))
    if not 0 < count < MAX_ROWS:
        raise InputError(
            f"That makes {count:,} ratings, and a table holds from 1 to {MAX_ROWS - 1:,}. "
            "Change the files or --leave-out."
        )
    _check_texts(texts, jokes, texts_path)
    return Jester({joke: texts[joke] for joke in jokes}, ratings, dropped)


def read_ratings(paths: Sequence[Path]) -> Floats:
    """Return the ratings of all files as people by jokes, from 1 to 5, with NaN for none."""
    ratings, _ = _read_rating_files(paths)
    return ratings


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES


def _read_files(path: Path, is_wanted: Callable[[Path], bool]) -> list[tuple[Path, bytes]]:
    """Return the name and content of each wanted file in a folder or zip, or of a single file."""
    if not is_archive(path):
        return [(path, read_bytes(path))]
    with members_of(path, is_wanted) as members:
        if len(members) > _MAX_FILES:
            message = f"The limit is {_MAX_FILES:,} files, and this has {len(members):,}."
            raise InputError(f"{message} Keep only Jester's.", file=path)
        check_size(sum(member.size for member in members), path)
        return [(member.path, member.read()) for member in members]


# The ratings


def _read_rating_files(paths: Sequence[Path]) -> tuple[Floats, int]:
    """Return all files' people one below the other, and how many cells lay outside the scale."""
    parts = []
    seen: dict[bytes, Path] = {}
    for path in paths:
        files = _read_files(path, _is_table)
        if not files:
            raise InputError("There is no spreadsheet or CSV file in here.", file=path)
        for file, content in files:
            digest = hashlib.sha256(content).digest()
            if digest in seen:
                message = f"This is the same as {seen[digest]}. Name each file once."
                raise InputError(message, file=file)
            seen[digest] = file
            parts.append(pd.DataFrame(_parse_ratings(_find_rating_table(file, content))))
    # The later sets add jokes at the end and keep the numbers of the others.
    values = pd.concat(parts).to_numpy()
    is_rating = np.abs(values) <= _HIGHEST_RATING
    dropped = int(np.count_nonzero(np.abs(values) > _HIGHEST_RATING))
    return np.where(is_rating, 3 + 2 * values / _HIGHEST_RATING, np.nan).round(6), dropped


def _numbers_per_row(grid: CellGrid) -> int:
    """Return the most numbers that any of the first rows holds."""
    return max((len(list(filter(_NUMBER.fullmatch, row))) for row in grid.top), default=0)


def _find_rating_table(path: Path, content: bytes) -> Table:
    """Find the sheet or separator that gives the ratings, and cut away what surrounds them."""
    grids = possible_grids(path, content)
    # Split at its decimal commas, a row has one number fewer than split at its semicolons.
    best = max(grids, key=_numbers_per_row)
    width = _numbers_per_row(best)
    if width < 2:
        raise InputError(f"There are no ratings here. {_LAYOUT}", file=path)
    sheets = [grid.sheet for grid in grids if grid.sheet and _numbers_per_row(grid) == width]
    if len(sheets) > 1:
        message = f"The sheets {' and '.join(sheets)} each hold ratings. Save each as a file."
        raise InputError(message, file=path)
    cells = best.cells().apply(cleaned)
    is_filled = cells != ""
    filled_columns = np.flatnonzero(is_filled.any())
    cells = cells[is_filled.any(axis=1)].iloc[:, filled_columns[0] : filled_columns[-1] + 1]
    # A title or a header may stand above the first person, so start at the first count.
    starts_with_number = cells.iloc[:, 0].astype(str).str.contains(r"^[-+−.,]?\d")
    cells = cells[starts_with_number.cummax()]
    if not len(cells) or cells.shape[1] < 2:
        raise InputError(f"The first column holds no counts. {_LAYOUT}", file=path)
    names = ["count of jokes rated", *(f"joke {number}" for number in range(1, cells.shape[1]))]
    return Table(path, cells.set_axis(names, axis=1))


def _parse_ratings(table: Table) -> Floats:
    """Check that the table has Jester's layout, and return its ratings with NaN for 99."""
    cells = np.column_stack([table.numbers(name, required=False) for name in table.frame])
    counts, values = cells[:, 0], cells[:, 1:]
    is_given = values != _UNRATED
    is_outside = is_given & (np.abs(values) > _HIGHEST_RATING)
    is_faulty = np.isnan(values)
    # Dataset 4 has a few ratings outside the scale. Many mean that this is another scale.
    if is_outside.sum() > max(1, _MAX_SHARE_OUTSIDE_SCALE * is_given.sum()):
        is_faulty |= is_outside
    if is_faulty.any():
        row, column = np.argwhere(is_faulty)[0]
        found = table.frame.iloc[row, column + 1] or "nothing"
        raise table.error(row, f"Joke {column + 1} has {found}. {_LAYOUT}")
    # A few wrong counts do no harm. Many mean that the first column is something else, and
    # then every rating may belong to another joke.
    rated = np.count_nonzero(is_given & ~is_outside, axis=1)
    has_wrong_count = (counts < rated) | (counts > np.count_nonzero(is_given, axis=1))
    if has_wrong_count.mean() > 0.5:
        row = np.argmax(has_wrong_count)
        cause = f"The first cell is {counts[row]:g}, but the row has {rated[row]} ratings."
        raise table.error(row, f"{cause} {_LAYOUT}")
    return np.where(is_given, values, np.nan)


# The texts


def _read_texts(path: Path) -> dict[int, str]:
    """Return the jokes by number, from the pages init1.html, init2.html, ... or from a table."""
    files = _read_files(path, lambda file: _is_table(file) or bool(_PAGE_NAME.fullmatch(file.name)))
    texts: dict[int, str] = {}
    for file, content in files:
        if page := _PAGE_NAME.fullmatch(file.name):
            if int(page[1]) in texts:
                raise InputError(f"Joke {page[1]} has two files. Remove one.", file=file)
            texts[int(page[1])] = _text_of_page(file, content)
    if texts:
        return texts
    if len(files) != 1:
        message = "Name one table of texts, or a zip or folder with init1.html, init2.html, ..."
        raise InputError(f"There are {len(files)} tables and no pages here. {message}", file=path)
    return _texts_of_table(*files[0])


def _text_of_page(path: Path, content: bytes) -> str:
    """Return the joke on an HTML page as plain text, with its line breaks."""
    if len(content) > _MAX_PAGE_BYTES:
        message = f"A joke's page may have {_MAX_PAGE_BYTES:,} bytes. Shorten it."
        raise InputError(message, file=path)
    # The official pages mark the joke; the rest is a rating form's frame.
    after_begin = _BEGIN_OF_JOKE.split(decode(content), 1)[-1]
    markup = _END_OF_JOKE.split(after_begin, 1)[0]
    page = BeautifulSoup("<div>" + " ".join(markup.split()), "html.parser")
    for hidden in page.find_all(("title", "script", "style")):
        hidden.extract()
    for block in page.find_all(_TAGS_THAT_BREAK_LINES):
        block.insert_before("\n")
        block.insert_after("\n")
    lines = (" ".join(line.split()) for line in page.get_text().split("\n"))
    return "\n".join(filter(None, lines))


def _texts_of_table(path: Path, content: bytes) -> dict[int, str]:
    """Return the jokes of a table with the columns item and text, or of a single column."""
    try:
        table = read_table(path, ("item", "text"), _COLUMN_ALIASES, content)
    except MissingColumns:
        texts = _texts_of_single_column(path, content)
        if texts is None:
            raise
        return texts
    numbers = table.numbers("item")
    is_wrong = (numbers % 1 != 0) | (numbers < 1)
    if is_wrong.any():
        message = "`item` must be the joke's number: 1, 2, 3 and so on."
        raise table.error(int(is_wrong.argmax()), message)
    table.refuse_repeats(numbers, "Joke {item} has two texts.")
    return dict(zip(map(int, numbers), table.text("text"), strict=True))


def _texts_of_single_column(path: Path, content: bytes) -> dict[int, str] | None:
    """Read the later Jester sets' layout: a workbook with no header, where row n is joke n."""
    sheets = [grid.cells() for grid in possible_grids(path, content) if grid.sheet and grid.top]
    if len(sheets) != 1 or sheets[0].shape[1] != 1:
        return None
    texts = cleaned(sheets[0].iloc[:, 0])
    # Below a one-word heading, every text would go to the wrong joke.
    return None if len(texts.iloc[0].split()) < 3 else texts.to_dict()


def _check_texts(texts: dict[int, str], jokes: list[int], path: Path) -> None:
    """Check that each of these jokes has a text that a catalogue can hold."""
    for joke in jokes:
        if not 0 < len(texts.get(joke, "")) <= MAX_TEXT_LENGTH:
            cause = f"has over {MAX_TEXT_LENGTH:,} characters" if texts.get(joke) else "is missing"
            message = f"The text {cause}. Correct it, or add the joke to --leave-out."
            raise InputError(message, file=path, place=f"joke {joke}")
