"""Whom to approve on Prolific, and where Prolific's records differ from ours."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from recommender_core.experiment.plan.identity import clean_id
from recommender_core.experiment.records import (
    ACTIVE,
    COMPLETED,
    FAILED_COMPREHENSION,
    NO_CONSENT,
    SCREENED_OUT,
)
from recommender_core.files.tables.reading import read_table
from recommender_core.files.tables.writing import as_text, write_table

REVOKED = "CONSENT REVOKED"
_HIDDEN = (REVOKED, "DATA EXPIRED")
_CLAIMS_PAYMENT = ("AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED")
_RETURNED = "RETURNED"
_REJECTED = "REJECTED"
_TIMED_OUT = "TIMED OUT"
_AT_WORK = ("RESERVED", "ACTIVE")
_ASKED_TO_RETURN = (NO_CONSENT, FAILED_COMPREHENSION)
PLAIN_ID = r"[-+]?\w[\w.@+/=-]*"
"""An ID that can be nothing else: neither a formula that does harm, nor an ID and an amount."""
_OLDER_COLUMNS = {"entered_code": "completion_code"}


class ServerRecord(NamedTuple):
    """What this server knows of a person."""

    prolific_pid: str
    status: str
    completion_code: str


class Submission(NamedTuple):
    """What Prolific knows."""

    prolific_pid: str
    status: str
    completion_code: str
    withdrew: bool
    """Prolific hides this person's data, because they revoked their consent."""

    @property
    def claims_payment(self) -> bool:
        return self.status in _CLAIMS_PAYMENT

    @property
    def takes_data_back(self) -> bool:
        """Returning a submission is how a participant withdraws from a study."""
        return self.withdrew or self.status == _RETURNED


class Mismatch(NamedTuple):
    prolific_pid: str
    problem: str
    status_here: str
    status_on_prolific: str


def visits_of(participants: pd.DataFrame) -> dict[str, ServerRecord]:
    """By ID in lower case. Of several visits, the one that got furthest counts."""
    rows = participants[list(ServerRecord._fields)].itertuples(index=False)
    # Earlier releases stored what a faulty link had glued to an ID, and placeholders such as [ID].
    visits = [ServerRecord(name, *rest) for stored, *rest in rows if (name := clean_id(stored))]
    visits.sort(key=lambda visit: (visit.status == COMPLETED, visit.status != ACTIVE))
    return {visit.prolific_pid.casefold(): visit for visit in visits}


def read_submissions(paths: Iterable[Path]) -> dict[str, Submission]:
    """From Prolific's demographic exports, by ID in lower case."""
    found = []
    for path in paths:
        table = read_table(path, ["participant_id", "status"], _OLDER_COLUMNS)
        table.coded("participant_id")
        for row in table.frame.to_dict("records"):
            status = _spelled(row["status"])
            withdrew = any(_spelled(cell) == REVOKED for cell in row.values())
            code = row.get("completion_code", "")
            found.append(Submission(row["participant_id"], status, code, withdrew))
    withdrawn = {submission.prolific_pid.casefold() for submission in found if submission.withdrew}
    found.sort(key=lambda submission: (submission.claims_payment, submission.takes_data_back))
    latest = {submission.prolific_pid.casefold(): submission for submission in found}
    return {key: entry._replace(withdrew=key in withdrawn) for key, entry in latest.items()}


def _spelled(cell: str) -> str:
    """Prolific has joined words with spaces, underscores and hyphens."""
    return re.sub(r"[\s_-]+", " ", cell.upper())


def _problem(visit: ServerRecord | None, submission: Submission | None) -> str | None:
    completed = visit is not None and visit.status == COMPLETED
    if submission is None:
        return f"{'completed' if completed else 'arrived'} here, but is not on Prolific's list"
    claims = submission.claims_payment
    if visit is None:
        return "submitted on Prolific, but never arrived here" if claims else None
    if visit.status in _ASKED_TO_RETURN and (claims or submission.status == _REJECTED):
        return "declined or failed the check of comprehension: ask for a return, and never reject"
    if completed and submission.status == _TIMED_OUT:
        return "timed out on Prolific, but completed here: approve it there all the same"
    if completed and submission.status == _REJECTED:
        return (
            "completed here, but was rejected on Prolific: from 5 minutes on, one failed attention "
            "check is no ground for that"
        )
    if claims and not completed and visit.status != SCREENED_OUT:
        return "submitted on Prolific, but did not complete here"
    if completed and not claims:
        return "completed here, but awaits no payment on Prolific"
    if claims and submission.withdrew:
        return "revoked consent, but awaits or got payment on Prolific"
    entered, shown = submission.completion_code.upper(), visit.completion_code.upper()
    if claims and entered and shown and entered != shown and _spelled(entered) not in _HIDDEN:
        return f"entered the code {submission.completion_code}, but got {visit.completion_code}"
    return None


@dataclass(frozen=True)
class Payments:
    visits: Mapping[str, ServerRecord]
    submissions: Mapping[str, Submission] | None = None

    def with_status(self, status: str) -> list[str]:
        return sorted(v.prolific_pid for v in self.visits.values() if v.status == status)

    @property
    def withdrawn(self) -> list[str]:
        """Those whose answers must stay out of the analysis, whether or not they finished."""
        return sorted(
            submission.prolific_pid
            for key, submission in (self.submissions or {}).items()
            if submission.withdrew or (submission.takes_data_back and key in self.visits)
        )

    @property
    def at_work(self) -> set[str]:
        """The IDs, in lower case, of those whom Prolific shows as still taking part."""
        return {key for key, entry in (self.submissions or {}).items() if entry.status in _AT_WORK}

    @property
    def approved(self) -> list[str]:
        """A failed attention check excludes from the analysis, never from payment."""
        barred = {
            key
            for key, submission in (self.submissions or {}).items()
            if submission.takes_data_back or submission.status == _REJECTED
        }
        return [name for name in self.with_status(COMPLETED) if name.casefold() not in barred]

    def mismatches(self) -> Iterator[Mismatch]:
        submissions = self.submissions or {}
        for key in sorted({*self.visits, *submissions}):
            visit, submission = self.visits.get(key), submissions.get(key)
            if problem := _problem(visit, submission):
                name = (visit or submissions[key]).prolific_pid
                here, there = (entry.status if entry else "" for entry in (visit, submission))
                yield Mismatch(name, problem, here, there)

    def write(self, folder: Path) -> None:
        write_ids(folder / "approve.txt", self.approved)
        write_table(folder / "statuses.csv", ServerRecord._fields, sorted(self.visits.values()))
        if self.submissions is not None:
            write_table(folder / "mismatches.csv", Mismatch._fields, self.mismatches())
            write_ids(folder / "withdrawn.txt", self.withdrawn)


def write_ids(path: Path, ids: Iterable[str]) -> None:
    """One ID on each line, to paste into a panel. An ID such as -AbC9 must arrive unchanged."""
    lines = (name if re.fullmatch(PLAIN_ID, name) else as_text(name) for name in ids)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
