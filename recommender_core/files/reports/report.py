"""A report as one HTML file that needs nothing else."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from recommender_core.files.reports.figures import svg_of


def shown(value: Any, column: str = "", decimals: int = 3) -> str:
    """A cell as a reader sees it. Columns named p or p_… hold p-values."""
    if pd.isna(value):
        return "–"
    if not isinstance(value, float):
        return str(value)
    if column == "p" or column.startswith("p_"):
        return "< .001" if value < 0.001 else f"{value:.3f}".lstrip("0")
    return f"{round(value, decimals) + 0:.{decimals}f}"


def typeset(value: Any, column: str, decimals: int) -> str:
    """As `shown`, with a true minus sign."""
    text = shown(value, column, decimals)
    return text.replace("-", "−") if isinstance(value, float) else text


class Report:
    """Everything given is text; nothing is read as markup. Warnings gather at the top."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.warnings: list[str] = []
        self._parts: list[dict[str, Any]] = []

    def warning(self, text: str) -> None:
        self.warnings.append(text)

    def section(self, title: str) -> None:
        self._parts.append({"kind": "section", "text": title})

    def subsection(self, title: str) -> None:
        self._parts.append({"kind": "subsection", "text": title})

    def text(self, text: str) -> None:
        self._parts.append({"kind": "text", "text": text})

    def note(self, text: str) -> None:
        """Stands out in place, such as why something cannot be estimated."""
        self._parts.append({"kind": "note", "text": text})

    def table(
        self,
        frame: pd.DataFrame,
        caption: str,
        decimals: Mapping[str, int] | None = None,
        headers: Sequence[str] = (),
    ) -> None:
        """The index is not shown. Decimal numbers get three places, or those of `decimals`."""
        columns = [str(column) for column in frame]
        rows = [
            [typeset(v, c, (decimals or {}).get(c, 3)) for v, c in zip(row, columns, strict=True)]
            for row in frame.itertuples(index=False)
        ]
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]
        table = {"columns": headers or columns, "rows": rows, "numeric": numeric}
        self._parts.append({"kind": "table", "text": caption} | table)

    def figure(self, figure: Figure | bytes, caption: str) -> None:
        """A figure, or its SVG if that has been drawn already."""
        svg = figure if isinstance(figure, bytes) else svg_of(figure)
        self._parts.append(
            {"kind": "figure", "text": caption, "svg": base64.b64encode(svg).decode()}
        )

    def write(self, path: Path) -> None:
        source = Path(__file__).with_name("report.html").read_text("utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True)
        html = template.render(title=self.title, warnings=self.warnings, parts=self._parts)
        path.write_text(html, "utf-8")
