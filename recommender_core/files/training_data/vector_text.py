"""Split a file of vectors into rows of cells.

`read_table` cannot do it: vectors may have no header, and more columns than it allows.
"""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.files.tables.cells import WORKBOOKS, decode, possible_grids, well_quoted
from recommender_core.files.tables.header import clean

HOW_TO_SAVE = "Save them with numpy.savez(path, items=numpy.array(ids, dtype=str), vectors=matrix)."
_HOW_IN_GENSIM = "From gensim, save them with save_word2vec_format(path, binary=False)."
_SHAPE = re.compile(r"\s*(\d+) +(\d+)\s*")
"""word2vec's first line gives the number of vectors and their length."""
_WORD2VEC_BINARY = re.compile(rb"\d+ \d+\n[^\n]*? .{0,4000}?[\x00-\x08\x0e-\x1f]", re.S)
_BETWEEN_SPACES = re.compile(r'"([^"]*)"(?= |$)|([^ ]+)')
_SEPARATORS_BY_PRIORITY = "\t;|,"
"""The comma comes last, because it also stands in numbers and between a vector's numbers."""


def refuse_other_formats(path: Path, content: bytes) -> None:
    """Refuse by name the formats in which libraries save vectors, and which are not read."""
    if content.startswith((b"\x80", b"\x93NUMPY")) or path.suffix.lower() in (".pt", ".pth"):
        message = "A pickle can run code and a bare array has no item IDs, so neither is read."
        cure = _HOW_IN_GENSIM if b"gensim" in content[:200] else HOW_TO_SAVE
        raise InputError(f"{message} {cure}", file=path)
    if _WORD2VEC_BINARY.match(content):
        message = "This is word2vec's binary format, and only its text format is read."
        raise InputError(f"{message} {_HOW_IN_GENSIM}", file=path)
    if content.startswith(b"\x1f\x8b"):
        raise InputError("This file is compressed with gzip. Unpack it first.", file=path)


def rows_of_cells(path: Path, content: bytes) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with its number and without empty cells at its end."""
    if path.suffix.lower() in WORKBOOKS:
        sheets = (grid.cells() for grid in possible_grids(path, content))
        rows = max(sheets, key=lambda cells: cells.size).to_numpy().tolist()
    else:
        rows = _text_rows(path, content)
    for number, row in enumerate(rows, start=1):
        cells = [clean(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _text_rows(path: Path, content: bytes) -> list[list[str]]:
    """Split a text into cells: word2vec's format, a table, or words with spaces between them."""
    text = decode(content)
    no_table = InputError(f"This is not a table of vectors. {HOW_TO_SAVE}", file=path)
    if "\0" in text:
        raise no_table
    lines = re.split(r"\r\n|\r|\n", text)  # splitlines() would also cut some tokens in two.
    if word2vec_rows := _word2vec_rows(lines):
        return word2vec_rows
    grids = {grid.separator: grid for grid in possible_grids(path, content)}
    for separator in _SEPARATORS_BY_PRIORITY:
        if grids[separator].has_several_columns:
            stream = io.StringIO(well_quoted(path, content, separator).decode(), newline="")
            try:
                return list(csv.reader(stream, delimiter=separator, skipinitialspace=True))
            except csv.Error:
                raise no_table from None
    return [_split_at_spaces(line) for line in lines]


def _word2vec_rows(lines: list[str]) -> list[list[str]] | None:
    """Return the cells of each line if the text is in word2vec's format, or else None."""
    filled = [line for line in lines if line.strip()]
    shape = _SHAPE.fullmatch(filled[0]) if len(filled) > 1 else None
    if shape is None:
        return None
    length = int(shape[2])
    if length < 2 or len(filled[1].rsplit(maxsplit=length)) < length:
        return None
    # word2vec quotes nothing, so whatever stands before the numbers is the token.
    rows = [line.rsplit(maxsplit=length) for line in lines]
    rows[lines.index(filled[0])] = []
    return rows


def _split_at_spaces(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _BETWEEN_SPACES.findall(line)]
