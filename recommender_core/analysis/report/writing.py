"""Write the whole analysis of an export into a folder."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from recommender_core.analysis.cautions import cautions, simulation_labels, unknown_ids
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.inclusion import notes_on_unmatched
from recommender_core.analysis.paper import Paper, ReportSection, papers_for
from recommender_core.analysis.report.codebook import report_codebook
from recommender_core.analysis.report.data_tables import STATUS_COLUMNS, write_data_tables
from recommender_core.analysis.report.distributions import report_distributions
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import Finding, declared_findings, undeclared_findings
from recommender_core.analysis.report.first_screen import report_first_screen
from recommender_core.analysis.report.flow import report_flow
from recommender_core.analysis.report.hypotheses import report_hypotheses
from recommender_core.analysis.report.manipulation import report_manipulation_check
from recommender_core.analysis.report.measures import report_measures, report_pick_positions
from recommender_core.analysis.report.methods import report_methods
from recommender_core.analysis.report.overview import report_overview
from recommender_core.analysis.report.quality import report_quality
from recommender_core.analysis.report.rounds import report_rounds
from recommender_core.analysis.report.scales import report_scales
from recommender_core.analysis.report.times import report_times
from recommender_core.analysis.sample import Sample
from recommender_core.files.reports.progress import with_progress
from recommender_core.files.reports.summary import Summary
from recommender_core.files.reports.writer import writing_results
from recommender_core.files.results import check_folder


def write_analysis(
    whole: Export,
    selected: Export,
    leave_out: Collection[str],
    out: Path,
    papers: Sequence[Paper],
) -> list[str]:
    """Write report.html, tables/ and figures/, and return the messages for the researcher.

    `selected` is the part of the export `whole` that is analysed, and holds one study. `leave_out`
    holds participant codes or Prolific IDs. Those of `papers` that apply add their own analyses.
    """
    for folder in (out, out / "tables", out / "figures"):
        check_folder(folder)
    sample = Sample(selected, leave_out) if selected.descriptions else None
    title = sample.plan.title if sample else "An empty export"
    simulated = sample is not None and sample.export.simulated
    with writing_results(out, title, simulated=simulated) as results:
        document = Document(results, sample.plan.labels if sample else None)
        for caution in unknown_ids(whole, leave_out):
            document.warning(caution)
        if sample:
            _report_sample(document, sample, whole, papers_for(sample.plan, papers))
            summary = f"Included {len(sample.included):,} of {len(sample.people):,} participants."
        else:
            _report_empty_export(document)
            summary = "The export is empty."
        results.write_contents()
    if document.not_estimated:
        summary += f" {document.not_estimated} result(s) cannot be estimated; the report says why."
    texts = [*document.report.labels, *document.report.warnings, *document.lesser_warnings]
    warnings = [f"Warning: {text}" for text in texts]
    return [summary, *warnings, *notes_on_unmatched(leave_out, whole)]


def _report_sample(document: Document, sample: Sample, whole: Export, papers: list[Paper]) -> None:
    document.report.labels += simulation_labels(sample)
    for caution in cautions(sample):
        document.warning(caution)
    sections = _sections(sample, whole, papers)
    for section in with_progress(sections, len(sections), "Analysing"):
        section(document, sample)


def _sections(sample: Sample, whole: Export, papers: list[Paper]) -> list[ReportSection]:
    """Return the report's sections in their order."""
    has_papers = any(paper.has_tests(sample) for paper in papers)
    undeclared = _main_comparisons(sample, papers)
    sections: list[ReportSection] = [
        partial(report_hypotheses, undeclared=undeclared),
        partial(report_overview, whole=whole, has_papers=has_papers),
        report_flow,
        report_quality,
        report_manipulation_check,
        report_times,
    ]
    for paper in papers:
        sections += paper.after_completion_times
    sections += [report_scales, report_distributions, report_measures, report_rounds]
    if not sample.is_pilot:
        sections.append(report_pick_positions)
        for paper in papers:
            sections += paper.sections
    sections.append(partial(report_methods, papers=papers, undeclared=undeclared))
    sections.append(partial(write_data_tables, papers=papers))
    # The codebook explains the tables that are written before it, so it comes after them.
    sections.append(partial(report_codebook, papers=papers))
    return [
        *sections,
        partial(report_first_screen, findings=declared_findings(sample) or undeclared),
    ]


def _main_comparisons(sample: Sample, papers: list[Paper]) -> list[Finding]:
    """Return what the report of an experiment without hypotheses leads with."""
    if sample.plan.hypotheses or sample.is_pilot:
        return []
    comparisons = [each for paper in papers for each in paper.main_comparisons(sample)]
    return undeclared_findings(sample, comparisons)


def _report_empty_export(document: Document) -> None:
    advice = "Download it again once people have taken part."
    document.report.summary = Summary("There are no data yet", advice)
    document.section("Data")
    why = "the export is empty, because no session had been created when it was downloaded"
    document.cannot_estimate("Results", why)
    document.data("participants", pd.DataFrame(columns=STATUS_COLUMNS), "Everyone who arrived")
