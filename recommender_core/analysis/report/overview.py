"""Report where the data come from: the sessions, and the versions of the study that people met."""

from importlib.metadata import version

import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import IN_PILOT, Sample
from recommender_core.experiment.prose import counted


def report_overview(document: Document, sample: Sample, whole: Export, has_papers: bool) -> None:
    """Add the section "Data".

    `whole` is the export before any session was picked. `has_papers` says that a paper's own
    analyses follow, whose conventions the reader must know.
    """
    document.section("Data")
    document.text(
        f"Study {sample.description.name}: {len(sample.people):,} arrived, and "
        f"{len(sample.included):,} are included. Analysed with recstudy {version('recstudy')}. "
        "The codebook at the end explains every column."
    )
    document.text("Intervals are two-sided 95% intervals, and significant means p < .05.")
    if has_papers:
        document.text(
            "The papers' F-tests and regressions are called classical here. Beside each stands a "
            "robust test, which allows unequal variances and small groups. A sentence's verdict "
            "follows the robust test, and Holm's correction where one question is asked of several "
            "levels. Nothing is corrected across outcomes or across a model's terms."
        )
    _report_sessions(document, sample, whole)
    _report_versions(document, sample)
    if sample.changes:
        _report_changes(document, sample)


def _report_sessions(document: Document, sample: Sample, whole: Export) -> None:
    """List the study's sessions, and say who of them is in no result."""
    people = whole.participants[whole.participants["study"] == sample.description.name]
    table = people.groupby(["session", "session_kind", "mode"]).size().reset_index(name="arrived")
    table["used"] = table["session"].isin(sample.export.participants["session"]).astype(int)
    document.table("sessions", table, "The study's sessions in the export")
    if sample.people.empty:
        warning = "Nobody has arrived in a real session, so nothing can be estimated."
        if len(table):
            warning += " Its test, demo and bot sessions count with --include-tests."
        document.warning(warning)
    elif sample.included.empty:
        document.warning("Nobody meets the inclusion rules, so no effect can be estimated.")
    in_used_sessions = people["session"].isin(sample.stored.participants["session"]).sum()
    if others := in_used_sessions - len(sample.people):
        document.warning(
            f"{counted(others, 'further participant')} of these sessions arrived under another "
            "version of the study. They are in no result, and not in the flow or in attrition."
        )
    if piloted := (sample.reasons == IN_PILOT).sum():
        document.text(f"No result includes the pilot's {counted(piloted, 'participant')}.")


def _report_versions(document: Document, sample: Sample) -> None:
    """List each pair of study and model that people met, with the day of its first arrival."""
    people = sample.export.participants.assign(arrived_at=sample.export.first_seen)
    arrivals = people.groupby(["study_fingerprint", "model_fingerprint"])["arrived_at"]
    table = arrivals.agg(arrived="size", first_arrival="min")
    table = table.sort_values("first_arrival").reset_index()
    table["first_arrival"] = [time.partition("T")[0] for time in table["first_arrival"]]
    document.table("versions", table, "Versions of the study and its model")


def _report_changes(document: Document, sample: Sample) -> None:
    """List how the other versions differed from the last one."""
    document.text(
        f"Names and hypotheses are those of the last version, {sample.history.fingerprint}. Every "
        "answer is scored by the version under which it was given, and nothing is rescaled. The "
        "export does not hold the pages' texts or the catalogue, so they may have changed too."
    )
    rows = []
    for fingerprint, changes in sample.changes.items():
        people = sample.included_in(fingerprint)
        rows += [(fingerprint, people, change.text, change.consequence) for change in changes]
    table = pd.DataFrame(rows, columns=["study_fingerprint", "n", "change", "consequence"])
    document.table("version_changes", table, "How other versions differed from the last one")
    if rows:
        document.text(
            "Pooled: only a name differs. Not comparable: the values are pooled all the same. "
            "Missing: these people lack the values. Unused: only the export's own tables, such as "
            "answers.csv, hold the values."
        )
