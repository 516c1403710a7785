"""Read an export's participants, each with the version of the study that they went through."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.plan.participant_ids import label_for
from recommender_core.experiment.plan.timeline import block_of
from recommender_core.experiment.run import Memory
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
    branches_taken: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """If answers decide what people meet, these are the answers that each step met went by."""
    answers: Mapping[str, float | str] = field(default_factory=dict)
    """These are the person's last answers to those questions."""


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
        branches_taken, answers = _replay_answers(export, row, sequence)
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
            branches_taken=branches_taken,
            answers=answers,
        )


def _replay_answers(
    export: Export, person: Mapping[Any, Any], sequence: Sequence
) -> tuple[dict[str, dict[str, str]], dict[str, float | str]]:
    """Return the answers by which each of a person's steps went, and their last answers."""
    plan = sequence.plan
    if not plan.answer_options:
        return {}, {}
    events = export.events[export.events["participant"] == person["participant"]]
    met = set(events.loc[events["event"] == "submitted", "step"])
    if open_page := sequence.pages.get(person["screen"]):
        met.add(open_page.placed.name)
    given = export.answers[export.answers["participant"] == person["participant"]]
    given = given[given["question"].isin(list(plan.answer_options))]
    defaults = {name: each.default for name, each in plan.branches.items() if each.default}
    memory, taken = Memory(), {}
    for placed in sequence.placed:
        is_kept_apart = placed.for_each and plan.recommending.separate_repeats
        block = block_of(plan, placed.step.name) if is_kept_apart else None
        memory.enter_repeat(block, placed.for_each_repeat)
        if placed.name in met:
            taken[placed.name] = defaults | {q: str(each) for q, each in memory.answers.items()}
        for question, option in given.loc[
            given["step"] == placed.name, ["question", "text"]
        ].values:
            if option in plan.answer_options[question]:
                memory.answers[question] = option
    memory.enter_repeat(None, 0)
    return taken, memory.answers
