"""Read an export's participants, each with the version of the study that they went through."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.plan.participant_ids import label_for
from recommender_core.experiment.screens.sequence import Sequence


@dataclass(frozen=True, eq=False, kw_only=True)
class Payee:
    """A Payee is one person's visit to a study, with all that a bonus or a debrief depends on."""

    study: str
    participant: str
    """This code of oTree's names one visit, whereas a panel's ID is the same in all studies."""
    panel_id: str
    """The ID is empty if the link held none that is usable."""
    panel: str
    panel_study: str
    """The panel's ID of the study came in a link, so it is made safe for a file's name."""
    status: str
    screen: str
    language: str
    last_seen_at: str
    sequence: Sequence
    """These are the steps of the version of the study that the person began with."""
    cell: Cell


def people_in(export: Export) -> Iterator[Payee]:
    """Yield a Payee for each row of the export's table `participants`."""
    plans = {version.study_fingerprint: version.plan for version in export.descriptions}

    @cache
    def sequence_of(fingerprint: str, mode: str) -> Sequence:
        return Sequence(plans.get(fingerprint) or export.description.plan, mode)

    for row in export.participants.to_dict("records"):
        sequence = sequence_of(row["study_fingerprint"], row["mode"])
        # The levels come from the cell's name, because `conditions` lacks whoever is screened out.
        levels = row["cell"].split("/") if row["cell"] else []
        yield Payee(
            study=row["study"],
            participant=row["participant"],
            panel_id=row["prolific_pid"],
            panel=row["panel"],
            panel_study=label_for(row["prolific_study_id"]),
            status=row["status"],
            screen=row["screen"],
            language=row["language"],
            last_seen_at=row["last_seen_at"],
            sequence=sequence,
            cell=dict(zip(sequence.plan.assigned_in(row["mode"]), levels, strict=False)),
        )
