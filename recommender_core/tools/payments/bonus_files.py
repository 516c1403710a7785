"""Lists of bonuses as Prolific's bulk field takes them: `ID,1.50` on each line, and no header."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.experiment.plan.panel import PROLIFIC
from recommender_core.files.tables.cells import decode, read_bytes
from recommender_core.files.tables.writing import as_typed
from recommender_core.tools.payments.approvals import PLAIN_ID
from recommender_core.tools.payments.bonuses import Bonus

_MOST_LINES = 200
"""Prolific advises no more in one request."""
_FILE_NAME = re.compile(r"bonuses_(.+?)(?:_part\d+of\d+)?\.txt")
_LINE = re.compile(rf'"?(\'?{PLAIN_ID})"?(?:\s*[,;\t]\s*"?[£$€]?(\d+(?:[.,]\d\d?)?)"?)?[,;\s]*')


def lists_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("bonuses*.txt"))


def split_into_lists(due: Sequence[Bonus], panel_study: str) -> dict[str, Sequence[Bonus]]:
    """By the name of each list's file. With nothing due, there is one empty list."""
    stem = f"bonuses_{panel_study}" if panel_study else "bonuses"
    if len(due) <= _MOST_LINES or due[0].person.panel != PROLIFIC:
        return {f"{stem}.txt": due}
    parts = [due[start : start + _MOST_LINES] for start in range(0, len(due), _MOST_LINES)]
    return {f"{stem}_part{n}of{len(parts)}.txt": part for n, part in enumerate(parts, start=1)}


def write_list(path: Path, bonuses: Sequence[Bonus]) -> None:
    path.write_text("".join(f"{b.person.panel_id},{b.amount:.2f}\n" for b in bonuses), "utf-8")


def panel_study_of(path: Path) -> str | None:
    """The study on the panel that a list's name tells, unless the name is a researcher's own."""
    named = _FILE_NAME.fullmatch(path.name)
    return named[1] if named and path.with_name(f"approve_{named[1]}.txt").exists() else None


def read_list(path: Path) -> Iterator[tuple[str, Decimal | None]]:
    """Each line's ID in lower case, and its amount if it gives one."""
    for number, line in enumerate(decode(read_bytes(path)).splitlines(), start=1):
        if not line.strip(",; \t"):
            continue
        if not (found := _LINE.fullmatch(line.strip())):
            message = "Write an ID, or an ID and the amount paid, such as 5f3a,1.50."
            raise InputError(message, file=path, place=f"line {number}")
        name, amount = found.groups()
        yield as_typed(name).casefold(), Decimal(amount.replace(",", ".")) if amount else None
