"""The versions of the study that people met, and where their results are not comparable."""

import pandas as pd

from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample

_VERSION = ["study_fingerprint", "model_fingerprint"]


def versions(document: Document, sample: Sample) -> None:
    people = sample.export.participants.assign(arrived_at=sample.export.first_seen)
    table = people.groupby(_VERSION)["arrived_at"].agg(arrived="size", first_arrival="min")
    table = table.sort_values("first_arrival").reset_index()
    table["first_arrival"] = [time[:10] for time in table["first_arrival"]]
    document.table("versions", table, "Versions of the study and its model")
    if sample.changes:
        _changes(document, sample)


def _changes(document: Document, sample: Sample) -> None:
    document.text(
        f"Names and hypotheses are those of the last version, {sample.history.fingerprint}. Every "
        "answer is scored by the version under which it was given, and nothing is rescaled. The "
        "export does not hold the pages' texts or the catalogue, so they may have changed too."
    )
    rows = [
        (version, sample.included_in(version), change.text, change.consequence)
        for version, changes in sample.changes.items()
        for change in changes
    ]
    table = pd.DataFrame(rows, columns=["study_fingerprint", "n", "change", "consequence"])
    document.table("version_changes", table, "How other versions differed from the last one")
    if rows:
        document.text(
            "Pooled: only a name differs. Not comparable: the values are pooled all the same. "
            "Missing: these people lack the values. Unused: only the export's own tables, such as "
            "answers.csv, hold the values."
        )
