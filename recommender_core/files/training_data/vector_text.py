"""From a file of vectors to rows of cells.

`read_table` cannot do it: vectors may have no header, and more columns than it allows.
"""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.files.tables.cells import WORKBOOKS, decode, readings, well_quoted
from recommender_core.files.tables.header import clean

SAVE = "Save them with numpy.savez(path, items=numpy.array(ids, dtype=str), vectors=matrix)."
_GENSIM = "From gensim, save them with save_word2vec_format(path, binary=False)."
_SHAPE = re.compile(r"\s*(\d+) +(\d+)\s*")
"""word2vec's first line gives the number of vectors and their length."""
_WORD2VEC_BINARY = re.compile(rb"\d+ \d+\n[^\n]*? .{0,4000}?[\x00-\x08\x0e-\x1f]", re.S)
_BETWEEN_SPACES = re.compile(r'"([^"]*)"(?= |$)|([^ ]+)')
_LINES_SAMPLED = 200


def refuse_other_formats(path: Path, content: bytes) -> None:
    """Name the formats in which libraries save vectors, and which are not read."""
    if content.startswith((b"\x80", b"\x93NUMPY")) or path.suffix.lower() in (".pt", ".pth"):
        message = "A pickle can run code and a bare array has no item IDs, so neither is read."
        raise InputError(f"{message} {_GENSIM if b'gensim' in content[:200] else SAVE}", file=path)
    if _WORD2VEC_BINARY.match(content):
        message = "This is word2vec's binary format, and only its text format is read."
        raise InputError(f"{message} {_GENSIM}", file=path)
    if content.startswith(b"\x1f\x8b"):
        raise InputError("This file is compressed with gzip. Unpack it first.", file=path)


def rows_of_cells(path: Path, content: bytes) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its number and without empty cells at its end."""
    if path.suffix.lower() in WORKBOOKS:
        sheets = (reading.cells() for reading in readings(path, content))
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
    text = decode(content)
    no_table = InputError(f"This is not a table of vectors. {SAVE}", file=path)
    if "\0" in text:
        raise no_table
    lines = re.split(r"\r\n|\r|\n", text)  # splitlines() would also cut some tokens in two.
    filled = [line for line in lines if line.strip()]
    if len(filled) > 1 and (shape := _SHAPE.fullmatch(filled[0])):
        length = int(shape[2])
        if len(filled[1].rstrip().rsplit(maxsplit=length)) >= length > 1:
            lines[lines.index(filled[0])] = ""
            # word2vec quotes nothing, so whatever stands before the numbers is the token.
            return [line.rsplit(maxsplit=length) for line in lines]
    separator = _separator(filled[-_LINES_SAMPLED:])
    if separator is None:
        return [[a or b for a, b in _BETWEEN_SPACES.findall(line)] for line in lines]
    stream = io.StringIO(well_quoted(path, content, separator).decode(), newline="")
    try:
        return list(csv.reader(stream, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise no_table from None


def _separator(lines: list[str]) -> str | None:
    """None for spaces. A mark that only a few lines hold is part of their IDs."""
    usual = (mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) >= len(lines))
    return next(usual, None)
