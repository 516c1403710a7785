"""The whole analysis, from an export to a folder."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from recommender_core.analysis.cautions import cautions, unknown_ids
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.inclusion import known_names
from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.report.codebook import codebook
from recommender_core.analysis.report.data_tables import STATUS_COLUMNS, data_tables
from recommender_core.analysis.report.distributions import distributions
from recommender_core.analysis.report.document import CONTENTS, Document
from recommender_core.analysis.report.flow import flow
from recommender_core.analysis.report.hypotheses import hypotheses
from recommender_core.analysis.report.manipulation import manipulation
from recommender_core.analysis.report.measures import measures_by_level
from recommender_core.analysis.report.methods import methods
from recommender_core.analysis.report.overview import overview
from recommender_core.analysis.report.positions import picks_by_position
from recommender_core.analysis.report.quality import quality
from recommender_core.analysis.report.scales import scales
from recommender_core.analysis.report.times import times
from recommender_core.analysis.sample import Sample
from recommender_core.files.project import check_folder, new_folder
from recommender_core.files.reports.progress import with_progress
from recommender_core.files.training_data.leaving_out import unmatched
from recommender_core.papers.anchoring.results.anchoring import (
    Anchoring,
    later_ratings,
    manipulations,
)
from recommender_core.papers.anchoring.results.comparisons import comparisons
from recommender_core.papers.anchoring.results.regressions import regressions
from recommender_core.papers.anchoring.results.slope_section import slopes
from recommender_core.papers.debiasing.results.accuracy import accuracy
from recommender_core.papers.debiasing.results.effects import effects

_OWN_FILE = re.compile(r"^((?:tables|figures)/[\w.-]+\.(?:csv|tex|svg|png)),", re.MULTILINE)


def write_analysis(
    whole: Export, selected: Export, leave_out: Collection[str], out: Path
) -> list[str]:
    """`selected` is one study's part of `whole`. Returns what the researcher should hear."""
    for folder in (out, out / "tables", out / "figures"):
        check_folder(folder)
    earlier = _files_listed_in(out)
    with new_folder(out) as draft:
        if selected.descriptions:
            document, summary = _analysis(whole, Sample(selected, leave_out), draft)
        else:
            document, summary = _nothing(draft), "The export is empty."
        for caution in unknown_ids(whole, leave_out):
            document.warning(caution)
        document.finish()
    for name in earlier - _files_listed_in(out):
        (out / name).unlink(missing_ok=True)
    if count := document.not_estimated:
        summary += f" {count} result(s) cannot be estimated; the report says why."
    warnings = [f"Warning: {text}" for text in document.report.warnings]
    return [summary, *warnings, *unmatched(leave_out, known_names(whole))]


def _files_listed_in(folder: Path) -> set[str]:
    """What a run wrote there. Any other file is the researcher's, and stays."""
    if not (folder / CONTENTS).is_file():
        return set()
    return set(_OWN_FILE.findall((folder / CONTENTS).read_text("utf-8", errors="replace")))


def _nothing(folder: Path) -> Document:
    document = Document("An empty export", folder)
    document.section("Data")
    why = "the export is empty, because no session had been created when it was downloaded"
    document.cannot("Results", why)
    document.data("participants", pd.DataFrame(columns=STATUS_COLUMNS), "Everyone who arrived")
    return document


def _analysis(whole: Export, sample: Sample, folder: Path) -> tuple[Document, str]:
    document = Document(protocol_of(sample.description).title, folder, sample.export.simulated)
    for caution in cautions(sample):
        document.warning(caution)
    steps = list(_steps(document, sample, whole))
    for step in with_progress(steps, len(steps), "Analysing"):
        step()
    return document, f"Included {len(sample.included):,} of {len(sample.people):,} participants."


def _steps(document: Document, sample: Sample, whole: Export) -> Iterator[Callable[[], None]]:
    yield partial(hypotheses, document, sample)
    yield partial(overview, document, sample, whole)
    for section in (flow, quality, manipulation, times, scales, distributions, measures_by_level):
        yield partial(section, document, sample)
    if not sample.is_pilot:
        yield partial(picks_by_position, document, sample)
        yield partial(accuracy, document, sample)
        if protocol_of(sample.description).anchors_once and sample.displays:
            ratings = later_ratings(sample)
            for kind in manipulations(sample):
                anchoring = Anchoring(sample, ratings, kind)
                yield partial(comparisons, document, anchoring)
                yield partial(regressions, document, anchoring)
            yield partial(slopes, document, sample, ratings)
        yield partial(effects, document, sample)
    yield partial(methods, document, sample)
    yield partial(data_tables, document, sample)
    yield partial(codebook, document, sample)
