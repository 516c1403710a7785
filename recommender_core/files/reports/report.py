"""Build a report, and write it as one HTML file that needs nothing else."""

import base64
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from recommender_core.files.reports.figures import svg_of

_NO_FONT = (
    "Some characters in the figures appear as boxes, because no font for them was found. Install "
    "a Noto Sans font for their script, delete fontlist-*.json in Matplotlib's cache folder, and "
    "run this again."
)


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


class Report:
    """A Report collects headings, paragraphs, tables and figures, in the order that they are added.

    Everything is taken as plain text, and nothing as markup.
    """

    def __init__(self, title: str) -> None:
        self.title = title
        self.warnings: list[str] = []
        self._parts: list[dict[str, Any]] = []

    def warning(self, text: str) -> None:
        """Add a warning, which is shown at the top of the report."""
        self.warnings.append(text)

    def section(self, title: str) -> None:
        self._parts.append({"kind": "section", "text": title})

    def subsection(self, title: str) -> None:
        self._parts.append({"kind": "subsection", "text": title})

    def text(self, text: str) -> None:
        self._parts.append({"kind": "text", "text": text})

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
        self._parts.append(
            {
                "kind": "table",
                "text": caption,
                "columns": headers or [str(column) for column in frame],
                "rows": typeset_rows(frame, decimals),
                "numeric": numeric_columns(frame),
            }
        )

    def figure(self, figure: Figure | bytes, caption: str) -> None:
        """Add a figure, or its SVG if that has been drawn already."""
        with self.noting_missing_fonts():
            svg = figure if isinstance(figure, bytes) else svg_of(figure)
        self._parts.append(
            {"kind": "figure", "text": caption, "svg": base64.b64encode(svg).decode()}
        )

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
        html = _template().render(title=self.title, warnings=self.warnings, parts=self._parts)
        path.write_text(html, "utf-8")


@cache
def _template() -> jinja2.Template:
    source = Path(__file__).with_name("report.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True)
