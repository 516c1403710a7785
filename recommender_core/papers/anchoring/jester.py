"""Ratings in the layout of the Jester data sets (Goldberg et al. 2001), as recstudy's tables."""

import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.errors import InputError
from recommender_core.files.tables.cells import MAX_ROWS, CellGrid, readings
from recommender_core.files.tables.reading import Table, cleaned
from recommender_core.files.tables.writing import write_table
from recommender_core.files.training_data import ratings as rating_table
from recommender_core.papers.anchoring.jester_files import files_in, is_table
from recommender_core.papers.anchoring.jester_texts import check_texts, read_texts

UNRATED, EXTREME = 99, 10
CITATION = (
    "Goldberg, Roeder, Gupta and Perkins, Eigentaste: A Constant Time Collaborative Filtering "
    "Algorithm, Information Retrieval 4(2), 2001"
)
_LAYOUT = (
    "Jester's layout has a row per person: the count of jokes rated, then a rating from -10 to "
    "10 for each joke, or 99."
)
_NUMERIC = re.compile(r"\s*[-+−]?\d*[.,]?\d+\s*")
_COUNT = "count of jokes rated"
_MAX_OUTSIDE = 0.25


@dataclass(frozen=True, eq=False)
class Jester:
    texts: dict[int, str]
    """By the joke's number, in the order of the columns of `ratings`."""
    ratings: NDArray[np.float64]
    """People by jokes, from 1 to 5, with NaN where there is none."""
    dropped: int = 0
    """Cells that held neither a rating from -10 to 10 nor 99."""

    def write(self, folder: Path) -> None:
        write_table(folder / "items.csv", ["item", "text"], self.texts.items())
        write_table(folder / "ratings.csv", rating_table.COLUMNS, self._rows())

    def _rows(self) -> Iterator[tuple[int, int, float]]:
        for user, row in enumerate(self.ratings, start=1):
            pairs = zip(self.texts, row.tolist(), strict=True)
            yield from ((user, joke, value) for joke, value in pairs if value == value)


def read_jester(paths: Sequence[Path], texts_path: Path, leave_out: Collection[int] = ()) -> Jester:
    texts = read_texts(texts_path)
    ratings, dropped = _read_files(paths)
    numbers = range(1, ratings.shape[1] + 1)
    if unknown := set(leave_out) - set(numbers):
        raise InputError(
            f"--leave-out names joke {min(unknown)}, but the jokes run from 1 to {len(numbers)}."
        )
    jokes = [joke for joke in numbers if joke not in leave_out]
    ratings = ratings[:, [joke - 1 for joke in jokes]]
    if not 0 < (count := np.isfinite(ratings).sum()) < MAX_ROWS:
        raise InputError(
            f"That makes {count:,} ratings, and a table holds from 1 to {MAX_ROWS - 1:,}. "
            "Change the files or --leave-out."
        )
    check_texts(texts, jokes, texts_path)
    return Jester({joke: texts[joke] for joke in jokes}, ratings, dropped)


def read_ratings(paths: Sequence[Path]) -> NDArray[np.float64]:
    """The people of all files, one below the other, by jokes; from 1 to 5, or NaN."""
    return _read_files(paths)[0]


def _read_files(paths: Sequence[Path]) -> tuple[NDArray[np.float64], int]:
    parts = []
    seen: dict[bytes, Path] = {}
    for path in paths:
        if not (files := files_in(path, is_table)):
            raise InputError("There is no spreadsheet or CSV file in here.", file=path)
        for file, content in files:
            if (digest := hashlib.sha256(content).digest()) in seen:
                message = f"This is the same as {seen[digest]}. Name each file once."
                raise InputError(message, file=file)
            seen[digest] = file
            parts.append(_ratings(_table(file, content)))
    # The later sets add jokes at the end and keep the numbers of the others.
    values = pd.concat(map(pd.DataFrame, parts)).to_numpy()
    rated = np.abs(values) <= EXTREME
    dropped = int((np.abs(values) > EXTREME).sum())
    return np.where(rated, 3 + 2 * values / EXTREME, np.nan).round(6), dropped


def _numeric_width(reading: CellGrid) -> int:
    return max((sum(bool(_NUMERIC.fullmatch(c)) for c in row) for row in reading.top), default=0)


def _table(path: Path, content: bytes) -> Table:
    candidates = readings(path, content)
    # Split at its decimal commas, a row has one number fewer than split at its semicolons.
    best = max(candidates, key=_numeric_width)
    if (width := _numeric_width(best)) < 2:
        raise InputError(f"There are no ratings here. {_LAYOUT}", file=path)
    if len(sheets := [r.sheet for r in candidates if r.sheet and _numeric_width(r) == width]) > 1:
        message = f"The sheets {' and '.join(sheets)} each hold ratings. Save each as a file."
        raise InputError(message, file=path)
    cells = best.cells().apply(cleaned)
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any()[::-1].cummax()[::-1] & filled.any().cummax()]
    # A title or a header may stand above the first person.
    cells = cells[cells.iloc[:, 0].astype(str).str.contains(r"^[-+−.,]?\d").cummax()]
    if not len(cells) or cells.shape[1] < 2:
        raise InputError(f"The first column holds no counts. {_LAYOUT}", file=path)
    names = [_COUNT, *(f"joke {number}" for number in range(1, cells.shape[1]))]
    return Table(path, cells.set_axis(names, axis=1))


def _ratings(table: Table) -> NDArray[np.float64]:
    cells = np.column_stack([table.numbers(name, required=False) for name in table.frame])
    counts, values = cells[:, 0], cells[:, 1:]
    given = values != UNRATED
    outside = given & (np.abs(values) > EXTREME)
    # Dataset 4 has a few ratings outside the scale. Many mean that this is another scale.
    faulty = np.isnan(values) | (outside & (outside.sum() > max(1, _MAX_OUTSIDE * given.sum())))
    for row, column in np.argwhere(faulty)[:1]:
        found = table.frame.iloc[row, column + 1] or "nothing"
        raise table.error(row, f"Joke {column + 1} has {found}. {_LAYOUT}")
    # A few wrong counts do no harm. Many mean that the first column is something else, and
    # then every rating may belong to another joke.
    rated = (given & ~outside).sum(axis=1)
    wrong = (counts < rated) | (counts > given.sum(axis=1))
    if wrong.mean() > 0.5:
        row = np.argmax(wrong)
        cause = f"The first cell is {counts[row]:g}, but the row has {rated[row]} ratings."
        raise table.error(row, f"{cause} {_LAYOUT}")
    return np.where(given, values, np.nan)
