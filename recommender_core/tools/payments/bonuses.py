"""Add up each person's bonus, and read and write the files that list bonuses.

A list has the form that Prolific's bulk field takes: `ID,1.50` on each line, and no header.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from recommender_core.analysis.export.tables import Export
from recommender_core.errors import InputError
from recommender_core.experiment.plan.panel import PROLIFIC
from recommender_core.experiment.screens.parts.debrief_passages import steps_met
from recommender_core.files.tables.cells import decode, read_bytes
from recommender_core.files.tables.writing import as_typed
from recommender_core.study.panel_rules import paying_steps
from recommender_core.tools.payments.approvals import PLAIN_ID
from recommender_core.tools.payments.people import Payee

_CENT = Decimal("0.01")
_MAX_LINES_ON_PROLIFIC = 200
"""Prolific advises no more bonuses than this in one request."""
_FILE_NAME = re.compile(r"bonuses_(.+?)(?:_part\d+of\d+)?\.txt")
_LINE = re.compile(rf'"?(\'?{PLAIN_ID})"?(?:\s*[,;\t]\s*"?[£$€]?(\d+(?:[.,]\d\d?)?)"?)?[,;\s]*')
"""A line holds an ID and perhaps an amount, in any form that a spreadsheet may have saved."""


@dataclass(frozen=True, eq=False)
class Bonus:
    """A Bonus is all the money that one person has earned in one visit, beyond the reward."""

    person: Payee
    amount: Decimal
    currencies: frozenset[str]
    """The person's pages named these currencies. There should be only one."""

    @property
    def currency(self) -> str:
        return " and ".join(sorted(self.currencies))


def bonuses_in(export: Export, people: Iterable[Payee]) -> list[Bonus]:
    """Return the bonus of each person who has earned one, in the order of their IDs."""
    rows = export.measures[export.measures["measure"] == "bonus"]
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for participant, value in zip(rows["participant"], rows["value"], strict=True):
        totals[participant] += Decimal(str(value))
    bonuses = []
    for person in sorted(people, key=lambda person: person.panel_id):
        amount = totals[person.participant].quantize(_CENT, ROUND_HALF_UP)
        if amount != 0:
            bonuses.append(Bonus(person, amount, _currencies_promised(person)))
    return bonuses


def _currencies_promised(person: Payee) -> frozenset[str]:
    """Return the currencies of the steps that pay in the person's cell, or else in any cell."""
    if person.cell:
        met = steps_met(person.sequence, person.cell, branches_taken=person.branches_taken)
        screens = [step.screen for step in met]
    else:
        screens = list(person.sequence.screens)
    return frozenset(step.currency for step in paying_steps(screens))


def split_into_lists(due: Sequence[Bonus], panel_study: str) -> dict[str, Sequence[Bonus]]:
    """Return the bonuses of one panel study by file name. With none due, one list is empty."""
    stem = f"bonuses_{panel_study}" if panel_study else "bonuses"
    size = _MAX_LINES_ON_PROLIFIC
    if len(due) <= size or due[0].person.panel != PROLIFIC:
        return {f"{stem}.txt": due}
    parts = [due[start : start + size] for start in range(0, len(due), size)]
    return {f"{stem}_part{n}of{len(parts)}.txt": part for n, part in enumerate(parts, start=1)}


def write_list(path: Path, bonuses: Sequence[Bonus]) -> None:
    lines = [f"{bonus.person.panel_id},{bonus.amount:.2f}\n" for bonus in bonuses]
    path.write_text("".join(lines), "utf-8")


def lists_in(folder: Path) -> list[Path]:
    """Return the files in this folder that list bonuses to pay."""
    return sorted(folder.glob("bonuses*.txt"))


def panel_study_of(path: Path) -> str | None:
    """Return the panel study that a list's file name tells, or None for a researcher's own list."""
    match = _FILE_NAME.fullmatch(path.name)
    if match and path.with_name(f"approve_{match[1]}.txt").exists():
        return match[1]
    return None


def read_list(path: Path) -> Iterator[tuple[str, Decimal | None]]:
    """Yield each line's ID in lower case, with its amount or None."""
    for number, line in enumerate(decode(read_bytes(path)).splitlines(), start=1):
        if not line.strip(",; \t"):
            continue
        match = _LINE.fullmatch(line.strip())
        if match is None:
            message = "Write an ID, or an ID and the amount paid, such as 5f3a,1.50."
            raise InputError(message, file=path, place=f"line {number}")
        panel_id, written_amount = match.groups()
        amount = Decimal(written_amount.replace(",", ".")) if written_amount else None
        yield as_typed(panel_id).casefold(), amount
