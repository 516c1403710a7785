"""Where the data come from, and what a reader must know before any result."""

from importlib.metadata import version

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.versions import versions
from recommender_core.analysis.sample import IN_PILOT, Sample


def overview(document: Document, sample: Sample, whole: Export) -> None:
    """`whole` is the export before any session was picked."""
    document.section("Data")
    document.text(
        f"Study {sample.description.name}: {len(sample.people):,} arrived, and "
        f"{len(sample.included):,} are included. Analysed with recstudy {version('recstudy')}. "
        "The codebook at the end explains every column."
    )
    document.text("Intervals are two-sided 95% intervals, and significant means p < .05.")
    protocol = protocol_of(sample.description)
    if sample.outcomes or protocol.ranks_once or protocol.anchors_once:
        document.text(
            "The papers' F-tests and regressions are called classical here. Beside each stands a "
            "robust test, which allows unequal variances and small groups. A sentence's verdict "
            "follows the robust test, and Holm's correction where one question is asked of several "
            "levels. Nothing is corrected across outcomes or across a model's terms."
        )
    _sessions(document, sample, whole)
    versions(document, sample)


def _sessions(document: Document, sample: Sample, whole: Export) -> None:
    people = whole.participants[whole.participants["study"] == sample.description.name]
    sessions = people.groupby(["session", "session_kind", "mode"]).size()
    table = sessions.reset_index(name="arrived")
    table["used"] = table["session"].isin(sample.export.participants["session"]).astype(int)
    document.table("sessions", table, "The study's sessions in the export")
    if not len(sample.people):
        cure = " Its test, demo and bot sessions count with --include-tests." * bool(len(table))
        document.warning(
            f"Nobody has arrived in a real session, so nothing can be estimated.{cure}"
        )
    elif not len(sample.included):
        document.warning("Nobody meets the inclusion rules, so no effect can be estimated.")
    used = people["session"].isin(sample.stored.participants["session"]).sum()
    if others := used - len(sample.people):
        document.warning(
            f"{others:,} further participant(s) of these sessions arrived under another version of "
            "the study. They are in no result, and not in the flow or in attrition either."
        )
    if piloted := (sample.reasons == IN_PILOT).sum():
        document.text(f"The pilot's {piloted:,} participant(s) enter no result.")
