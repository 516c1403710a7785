"""Write a command's results: one report, with its tables, figures and other files.

For example:

    with writing_results(out, "My analysis", simulated=export.simulated) as results:
        results.write_table("tables/means.csv", means, "The mean of each condition")
        results.report.table(means, "The mean of each condition")
        svg = results.write_figure("figures/means", figure)
        results.report.figure(svg, "The means with their intervals")
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recommender_core.files.reports.figures import lay_out, new_figure, svg_of, write_png
from recommender_core.files.reports.report import Report
from recommender_core.files.results import new_folder
from recommender_core.files.tables.writing import safe_cell, write_safe_rows, write_table

REPORT = "report.html"
CONTENTS = "contents.csv"


class ResultsWriter:
    """A ResultsWriter holds a report, and writes the files that go with it into a draft folder.

    Get one from `writing_results`. Every name is a path within the folder, such as
    "tables/means.csv". A table or a figure travels without its report, so each is labelled if
    the data are `simulated`.
    """

    def __init__(self, draft: Path, title: str, *, simulated: bool = False) -> None:
        self.draft = draft
        self.simulated = simulated
        self.report = Report(title)
        self.captions = {REPORT: title}
        """Each file's caption says what it holds. They stand in the order of writing."""

    def path_for(self, name: str, caption: str = "") -> Path:
        """List a file among the results, and return the path at which to write it."""
        self.captions[name] = caption
        path = self.draft / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_text(self, name: str, text: str, caption: str = "") -> None:
        self.path_for(name, caption).write_text(text, "utf-8")

    def write_table(
        self, name: str, table: pd.DataFrame, caption: str = "", *, digits: int | None = None
    ) -> None:
        """Write a table as CSV, without its index. Simulated data get the column `simulated`.

        With `digits`, numbers are rounded to so many significant digits, and 2.0 is written as 2.
        """
        if self.simulated:
            table = table.assign(simulated=1)
        path = self.path_for(name, caption)
        if digits is None:
            write_table(path, list(table), table.itertuples(index=False))
        else:
            columns = [_rounded_cells(column, digits) for _, column in table.items()]
            write_safe_rows(path, list(table), zip(*columns, strict=True))

    def new_figure(self, width: float = 6.5, height: float = 3.6) -> Figure:
        """Return an empty figure of this size in inches, labelled if the data are simulated."""
        return new_figure(width, height, simulated=self.simulated)

    def write_figure(
        self,
        name: str,
        figure: Figure,
        caption: str = "",
        *,
        formats: Sequence[str] = ("png", "svg"),
    ) -> bytes:
        """Write a figure as NAME.png and NAME.svg, and return the SVG for `report.figure`."""
        svg = b""
        with self.report.noting_missing_fonts():
            lay_out(figure)
            for file_format in formats:
                path = self.path_for(f"{name}.{file_format}", caption)
                if file_format == "svg":
                    svg = svg_of(figure)
                    path.write_bytes(svg)
                else:
                    write_png(figure, path)
        return svg

    def write_contents(self) -> None:
        """Write contents.csv, which lists the files written so far with their captions."""
        write_table(self.draft / CONTENTS, ["file", "content"], self.captions.items())


@contextmanager
def writing_results(out: Path, title: str, *, simulated: bool = False) -> Iterator[ResultsWriter]:
    """Yield a ResultsWriter. If the block succeeds, its report and files are put into `out`."""
    with new_folder(out) as draft:
        results = ResultsWriter(draft, title, simulated=simulated)
        yield results
        results.report.write(draft / REPORT)


def _rounded_cells(column: pd.Series, digits: int) -> list[Any]:
    """Return what to write for each of a column's values, with decimal numbers rounded."""
    # Long columns repeat a few values, so each distinct value is formatted only once.
    codes, distinct = pd.factorize(column)
    cells = [_rounded_cell(value, digits) for value in distinct.tolist()]
    cells.append(None)  # A missing value has the code -1.
    return [cells[code] for code in codes.tolist()]


def _rounded_cell(value: Any, digits: int) -> Any:
    """Return what to write for one value, with a decimal number rounded to so many digits."""
    if not isinstance(value, float):
        return safe_cell(value)
    rounded = float(f"{value:.{digits}g}")
    return str(int(rounded) if rounded.is_integer() else rounded)
