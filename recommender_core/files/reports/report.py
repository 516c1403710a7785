"""Build a report, and write it as one HTML file that needs nothing else."""

import base64
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure
from rich.cells import cell_len

from recommender_core.files.reports.figures import svg_of
from recommender_core.files.reports.summary import Summary

_NO_FONT = (
    "Some characters in the figures appear as boxes, because no font for them was found. Install "
    "a Noto Sans font for their script, delete fontlist-*.json in Matplotlib's cache folder, and "
    "run this again."
)
_REM_PER_CHARACTER, _REM_PER_COLUMN = 0.5, 1.1
"""A digit in a table, and a cell's padding, are a little narrower than this."""
_NARROWEST_TEXT = 14


def cell_text(value: Any, column: str = "", decimals: int = 3) -> str:
    """Return a value as a reader sees it. Columns named p or p_… hold p-values."""
    if pd.isna(value):
        return "–"
    if not isinstance(value, float):
        return str(value)
    if column == "p" or column.startswith("p_"):
        return "< .001" if value < 0.001 else f"{value:.3f}".lstrip("0")
    return f"{round(value, decimals) + 0:.{decimals}f}"  # Adding 0 turns -0.0 into 0.0.


def typeset_rows(frame: pd.DataFrame, decimals: Mapping[str, int] | None = None) -> list[list[str]]:
    """Return a table's rows as readers see them, with true minus signs.

    Decimal numbers get three places, or as many as `decimals` gives for their column.
    """
    columns = []
    for label, values in frame.items():
        name = str(label)
        places = decimals.get(name, 3) if decimals else 3
        columns.append([_typeset(value, name, places) for value in values.tolist()])
    return [list(row) for row in zip(*columns, strict=True)]


def _typeset(value: Any, column: str, decimals: int) -> str:
    text = cell_text(value, column, decimals)
    return text.replace("-", "−") if isinstance(value, float) else text


def numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """Tell for each column whether it holds numbers, which are aligned to the right."""
    return [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]


def _least_width(columns: Sequence[str], rows: Sequence[Sequence[str]], numeric: list[bool]) -> int:
    """Return how many rem a table needs, rounded up. In less room it is shown row by row."""
    characters = 0.0
    for header, is_number, *cells in zip(columns, numeric, *rows, strict=True):
        texts = set(cells)
        words = [*header.split(" "), *(texts if is_number else " ".join(texts).split(" "))]
        # Longer texts can wrap, but are hard to read in a column of single words.
        wrapped = min(max(map(cell_len, texts), default=0), _NARROWEST_TEXT)
        characters += max(wrapped, *map(_width_in_digits, set(words)))
    return 2 * ceil((_REM_PER_CHARACTER * characters + _REM_PER_COLUMN * len(columns)) / 2)


def _width_in_digits(word: str) -> float:
    """Return no less than the number of digits that are as wide as this word."""
    return cell_len(word) + sum(0.75 if c in "MWmw%@" else 0.4 * c.isupper() for c in word)


class Report:
    """A Report collects headings, paragraphs, tables and figures, in the order that they are added.

    Everything is taken as plain text, and nothing as markup.
    """

    def __init__(self, title: str) -> None:
        self.title = title
        self.labels: list[str] = []
        """These stand under the title, and say that the data are not real."""
        self.warnings: list[str] = []
        self.summary: Summary | None = None
        """If there is one, it is the first screen, and each section is folded."""
        self._parts: list[dict[str, Any]] = []
        self._sections: list[dict[str, Any]] = [{"title": "", "parts": self._parts}]

    def warning(self, text: str) -> None:
        """Add a warning, which is shown at the top of the report."""
        self.warnings.append(text)

    def section(self, title: str) -> None:
        self._parts = []
        self._sections.append({"title": title, "parts": self._parts})

    def subsection(self, title: str, anchor: str = "") -> None:
        """Begin a subsection, to which a headline can link by its `anchor`."""
        self._parts.append({"kind": "subsection", "text": title, "anchor": anchor})

    def text(self, text: str, lead: str = "") -> None:
        """Add a paragraph, which begins with the words of `lead` in bold."""
        self._parts.append({"kind": "text", "text": text, "lead": lead})

    def note(self, text: str) -> None:
        """Add a paragraph that stands out, such as on why something cannot be estimated."""
        self._parts.append({"kind": "note", "text": text})

    def table(
        self,
        frame: pd.DataFrame,
        caption: str,
        decimals: Mapping[str, int] | None = None,
        headers: Sequence[str] = (),
    ) -> None:
        """Add a table, without its index. `headers` replace the names of its columns.

        Decimal numbers get three places, or as many as `decimals` gives for their column.
        """
        columns = headers or [str(column) for column in frame]
        rows, numeric = typeset_rows(frame, decimals), numeric_columns(frame)
        table = {"columns": columns, "rows": rows, "numeric": numeric}
        width = _least_width(columns, rows, numeric)
        self._parts.append({"kind": "table", "text": caption, "width": width, **table})

    def figure(self, figure: Figure | bytes, caption: str) -> None:
        """Add a figure, or its SVG if that has been drawn already."""
        with self.noting_missing_fonts():
            svg = figure if isinstance(figure, bytes) else svg_of(figure)
        self._parts.append({"kind": "figure", "text": caption, "svg": svg})

    @contextmanager
    def noting_missing_fonts(self) -> Iterator[None]:
        """Add one warning to the report if a figure drawn in this block lacks a font."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "Glyph .* missing from")
            yield
        for warning in caught:
            if "missing from" not in str(warning.message):
                warnings.warn(warning.message, stacklevel=1)
            elif _NO_FONT not in self.warnings:
                self.warning(_NO_FONT)

    def write(self, path: Path) -> None:
        """Write the report as one HTML file, with its styles and figures inside."""
        parts = [part for section in self._sections for part in section["parts"]]
        html = _template().render(
            title=self.title,
            labels=self.labels,
            warnings=self.warnings,
            summary=self.summary,
            sections=self._sections,
            table_widths=sorted({part["width"] for part in parts if part["kind"] == "table"}),
        )
        path.write_text(html, "utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda svg: base64.b64encode(svg).decode()
    return environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
