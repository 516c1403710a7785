"""The report together with its files: each table and figure is written once and shown once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recommender_core.analysis.report.factor_columns import factors_among, final_names
from recommender_core.analysis.report.layout import DECIMALS, for_readers
from recommender_core.analysis.report.wording import spoken
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.files.reports.figures import new_figure, svg_of
from recommender_core.files.reports.latex import latex_table
from recommender_core.files.reports.report import Report
from recommender_core.files.tables.writing import write_table

CONTENTS = "contents.csv"


class Document:
    def __init__(self, title: str, folder: Path, simulated: bool = False) -> None:
        self.report, self._folder, self._simulated = Report(title), folder, simulated
        self.section, self.text = self.report.section, self.report.text
        self.subsection = self.report.subsection
        self.note, self.warning = self.report.note, self.report.warning
        self.columns: dict[str, list[str]] = {}
        """Of each table written so far."""
        self.factors: dict[str, dict[str, str]] = {}
        """For each of those tables: by column, the factor whose levels it holds."""
        self.tables: dict[str, pd.DataFrame] = {}
        self.not_estimated = 0
        self._contents = {"report.html": title}
        for part in ("tables", "figures"):
            (folder / part).mkdir()

    def exploratory(self, title: str) -> None:
        """A section of results that no declared hypothesis asked for."""
        self.section(f"{title} (exploratory)")

    def data(self, name: str, frame: pd.DataFrame, caption: str) -> None:
        """A CSV file alone. It travels without the report, so it says if it is simulated."""
        if self._simulated:
            frame = frame.assign(simulated=1)
        renamed = final_names(frame)
        self.factors[name] = {renamed[label]: f for label, f in factors_among(frame).items()}
        frame = frame.rename(columns=renamed)
        self.columns[name] = list(frame)
        self.tables[name] = frame
        cells = zip(*(_cells(frame[column]) for column in frame), strict=True)
        write_table(self._file(f"tables/{name}.csv", caption), list(frame), cells)

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        *,
        show: bool = True,
        terms: Mapping[str, str] | None = None,
        shown: Mapping[str, str] | None = None,
    ) -> None:
        """As CSV, as LaTeX and in the report. `terms` overrides the labels of a model's terms.

        `shown` picks the columns that readers see, and gives their headers.
        """
        self.data(name, frame, caption)
        labelled = caption + " (simulated data)" * self._simulated
        frame, headers = for_readers(frame, terms)
        factors = factors_among(frame)
        headers = [
            spoken(factors[label]).capitalize() if label in factors else header
            for label, header in zip(frame, headers, strict=True)
        ]
        if shown:
            frame, headers = frame[list(shown)], list(shown.values())
        latex = latex_table(frame, labelled, name, DECIMALS, headers)
        self._file(f"tables/{name}.tex", caption).write_text(latex, "utf-8")
        if show and len(frame):
            self.report.table(frame, f"{caption} (tables/{name})", DECIMALS, headers)

    def file(self, name: str, text: str, caption: str) -> None:
        self._file(name, caption).write_text(text, "utf-8")

    def new_figure(self, height: float = 3.2) -> Figure:
        return new_figure(height=height, simulated=self._simulated)

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        figure.savefig(self._file(f"figures/{name}.png", caption))
        figure.set_layout_engine("none")  # Laying it out again would double the time.
        svg = svg_of(figure)
        self._file(f"figures/{name}.svg", caption).write_bytes(svg)
        self.report.figure(svg, f"{caption} (figures/{name})")

    def cannot(self, what: str, why: object) -> None:
        self.not_estimated += 1
        self.note(spoken(f"{what} cannot be estimated: {why}."))

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Where the data do not suffice, the report says so and goes on."""
        try:
            yield
        except NotEstimable as why:
            self.cannot(what, why)

    def finish(self) -> None:
        self.report.write(self._folder / "report.html")
        write_table(self._folder / CONTENTS, ["file", "content"], self._contents.items())

    def _file(self, name: str, caption: str) -> Path:
        self._contents[name] = caption
        return self._folder / name


def _cells(column: pd.Series) -> list[Any]:
    """Twelve digits, which hides the rounding that the order of rows causes."""
    codes, values = pd.factorize(column)
    written = [_number(v) if isinstance(v, float) else v for v in values.tolist()] + [None]
    return [written[code] for code in codes.tolist()]


def _number(value: float) -> float:
    rounded = float(f"{value:.12g}")
    return int(rounded) if rounded.is_integer() else rounded
