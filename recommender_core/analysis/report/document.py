"""Add text, tables and figures to the report, and write each table and figure as files too."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import pandas as pd
from matplotlib.figure import Figure

from recommender_core.analysis.report.cells import factors_among, final_column_names
from recommender_core.analysis.report.layout import DECIMALS, for_readers
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.prose import spoken
from recommender_core.files.reports.latex import latex_table
from recommender_core.files.reports.writer import ResultsWriter

_DIGITS = 12
"""A CSV file has so many significant digits, which hides the rounding that row order causes."""


class Document:
    """A Document is what every section of the analysis writes to."""

    def __init__(self, results: ResultsWriter, labels: Labels | None = None) -> None:
        self._results = results
        self.labels = labels or Labels()
        """Tables call the study's factors, levels and measures by these."""
        self.report = results.report
        self.section = self.report.section
        self.subsection = self.report.subsection
        self.text = self.report.text
        self.note = self.report.note
        self.warning = self.report.warning
        self.columns: dict[str, list[str]] = {}
        """This lists the columns of each table written so far, for the codebook."""
        self.factor_columns: dict[str, dict[str, str]] = {}
        """For each of those tables, this maps a column to the factor whose levels it holds."""
        self.lesser_warnings: list[str] = []
        """The command prints these too, but the report's first screen only counts them."""
        self.not_estimated = 0
        """This counts the results that the data did not allow."""
        (results.draft / "figures").mkdir()

    def exploratory_section(self, title: str) -> None:
        """Begin a section of results that no declared hypothesis asked for."""
        self.section(f"{title} (exploratory)")

    def data(self, name: str, frame: pd.DataFrame, caption: str) -> None:
        """Write a table as tables/NAME.csv, without showing it in the report."""
        if self._results.simulated:  # The codebook and the factors' columns must know of it.
            frame = frame.assign(simulated=1)
        renamed = final_column_names(frame)
        factors = factors_among(frame)
        self.factor_columns[name] = {renamed[label]: factor for label, factor in factors.items()}
        if renamed:
            frame = frame.rename(columns=renamed)
        self.columns[name] = list(frame)
        self._results.write_table(f"tables/{name}.csv", frame, caption, digits=_DIGITS)

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        *,
        show: bool = True,
        terms: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        words: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """Write a table as CSV and as LaTeX and, if it has rows and `show` is set, show it.

        `terms` overrides the labels of a model's terms. `headers` picks the columns that readers
        see, and gives each its header. `words` gives what they see in place of a column's names.
        """
        self.data(name, frame, caption)
        frame, titles = for_readers(frame, self.labels, terms, headers, words)
        labelled = f"{caption} (simulated data)" if self._results.simulated else caption
        latex = latex_table(frame, labelled, name, DECIMALS, titles)
        self.file(f"tables/{name}.tex", latex, caption)
        if show and len(frame):
            self.report.table(frame, f"{caption} (tables/{name})", DECIMALS, titles)

    def show(
        self,
        frame: pd.DataFrame,
        caption: str,
        headers: Mapping[str, str],
        words: Mapping[str, Sequence[str]],
    ) -> None:
        """Show rows that are part of a larger table, and so get no files of their own."""
        frame, titles = for_readers(frame, self.labels, None, headers, words)
        self.report.table(frame, caption, DECIMALS, titles)

    def file(self, name: str, text: str, caption: str) -> None:
        """Write a text file beside the report."""
        self._results.write_text(name, text, caption)

    def figure(
        self,
        name: str,
        caption: str,
        draw: Callable[[Figure], None],
        height: float = 3.2,
        *,
        width: float = 6.5,
        show: bool = True,
    ) -> bytes:
        """Let `draw` fill an empty figure, write it as PNG and SVG, and return the SVG.

        Its size is in inches. If `show` is set, it also stands at this place in the report.
        """
        figure = self._results.new_figure(width, height)
        draw(figure)
        svg = self._results.write_figure(f"figures/{name}", figure, caption)
        if show:
            self.report.figure(svg, f"{caption} (figures/{name})")
        return svg

    def lesser_warning(self, text: str) -> None:
        """Warn at this place in the report, of something that changes no result at its top."""
        self.note(text)
        self.lesser_warnings.append(text)

    def cannot_estimate(self, what: str, why: object) -> None:
        """Say in the report that a result cannot be estimated, and why."""
        self.not_estimated += 1
        self.note(spoken(f"{what} cannot be estimated: {why}."))

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Run a block. If the data do not suffice for it, say so in the report and go on."""
        try:
            yield
        except NotEstimable as why:
            self.cannot_estimate(what, why)
