"""Make exports to analyse, and read what the analysis wrote."""

import copy
import csv
import html
import re

import pandas as pd

from recommender_core.analysis.export import Export
from recommender_core.analysis.export.writer import complete_table
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.writing import write_analysis
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.description import Description
from recommender_core.files.reports.writer import writing_results
from recommender_core.papers.registry import PAPERS
from recommender_core.tools.simulation.defaults import with_defaults
from recommender_core.tools.simulation.export_file import tables_of
from recommender_core.tools.simulation.scenario import Scenario
from recommender_core.tools.simulation.session import Session
from tests.support.commands import treating_figures


class Data:
    """Data holds an export as plain records, which a test may change before writing it."""

    def __init__(self, descriptions, tables):
        self.descriptions, self.tables = descriptions, tables

    @classmethod
    def simulated(cls, study, size, seed=0, **scenario):
        visits = Session(study, with_defaults(Scenario(**scenario), study), seed).run(size)
        tables = {name: list(rows) for name, rows in tables_of(visits).items()}
        return cls([Description.of(study)], tables)

    @property
    def people(self):
        return self.tables["participants"]

    def __add__(self, other):
        tables = {name: rows + other.tables[name] for name, rows in self.tables.items()}
        return Data(self.descriptions + other.descriptions, tables)

    def only(self, keep=lambda person: True):
        """Return a copy with the people for whom `keep` is true."""
        codes = {person["participant"] for person in self.people if keep(person)}
        tables = {
            name: [copy.copy(row) for row in rows if row["participant"] in codes]
            for name, rows in self.tables.items()
        }
        return Data(self.descriptions, tables)

    def export(self):
        return Export.from_records(self.descriptions, self.tables)

    def rows(self):
        rows = complete_table(self.descriptions, self.tables)
        return [[int(cell) if isinstance(cell, bool) else cell for cell in row] for row in rows]

    def write(self, path):
        return write_rows(path, self.rows())


def write_rows(path, rows, delimiter=",", encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


class Output:
    """Output reads the folder that an analysis wrote."""

    def __init__(self, folder):
        self.folder = folder
        self.html = (folder / "report.html").read_text("utf-8")
        self.text = html.unescape(re.sub(r"<style>.*</style>|<[^>]+>", " ", self.html, flags=re.S))

    def sentences(self, containing=""):
        """Return the paragraphs that are neither notes nor warnings."""
        found = map(html.unescape, re.findall(r'<p class="text">(.*)</p>', self.html))
        return [sentence for sentence in found if containing in sentence]

    def table(self, name, *index):
        table = pd.read_csv(self.folder / "tables" / f"{name}.csv")
        return table.set_index(list(index)) if index else table

    def names(self, part="tables"):
        return {path.stem for path in (self.folder / part).iterdir()}

    def everything(self):
        files = [*(self.folder / "tables").iterdir(), self.folder / "contents.csv"]
        return self.html + "".join(path.read_text("utf-8") for path in files)


def report_of(data, folder, figures="skipped"):
    """Write the whole analysis of the real and simulated people in `data`."""
    export = data.export()
    with treating_figures(figures):
        write_analysis(export, export.select(), (), folder, PAPERS)
    return Output(folder)


def section_of(data, section, folder, figures="skipped"):
    """Write one section of the report alone, and check its text for gaps."""
    sample = Sample(data.export().select())
    with (
        treating_figures(figures),
        writing_results(folder, sample.plan.title, simulated=sample.export.simulated) as results,
    ):
        section(Document(results), sample)
    output = Output(folder)
    assert_has_no_gaps(output)
    return output


def assert_has_no_gaps(output):
    assert not {"nan", "inf", "None"} & set(output.text.replace(",", " ").split())
