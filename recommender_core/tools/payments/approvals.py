"""Decide whom to approve or credit on the panel, and find where Prolific's records differ.

The functions named `write_...` write into `draft`, which becomes the folder `out` if all goes well.
They yield the lines to tell the researcher, and those name the files by their place in `out`.
"""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.plan.panel import PROLIFIC, SONA
from recommender_core.experiment.plan.participant_ids import label_for
from recommender_core.experiment.records import (
    ACTIVE,
    COMPLETED,
    FAILED_COMPREHENSION,
    NO_CONSENT,
    SCREENED_OUT,
)
from recommender_core.files.tables.reading import read_table
from recommender_core.files.tables.writing import as_text, write_table

PLAIN_ID = r"[-+]?\w[\w.@+/=-]*"
"""An ID of this form cannot be misread, either as a harmful formula or as an ID and an amount."""
_NO_STUDY_ID = "no_study_id"
_EXITS_THAT_MEAN_A_RETURN = (NO_CONSENT, FAILED_COMPREHENSION)

# Prolific's demographic export uses these words, as `_normalised` spells them.
_REVOKED = "CONSENT REVOKED"
_HIDDEN_CELLS = (_REVOKED, "DATA EXPIRED")
_CLAIMS_PAYMENT = ("AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED")
_RETURNED = "RETURNED"
_REJECTED = "REJECTED"
_TIMED_OUT = "TIMED OUT"
_AT_WORK = ("RESERVED", "ACTIVE")
_COLUMN_ALIASES = {"entered_code": "completion_code"}


class ServerRecord(NamedTuple):
    """A ServerRecord holds what the study's export says about one person's visit."""

    prolific_pid: str
    status: str
    completion_code: str


class Submission(NamedTuple):
    """A Submission holds what Prolific's demographic export says of one person."""

    prolific_pid: str
    status: str
    completion_code: str
    withdrew: bool
    """If true, the person has revoked their consent, and Prolific hides their data."""

    @property
    def claims_payment(self) -> bool:
        return self.status in _CLAIMS_PAYMENT

    @property
    def takes_data_back(self) -> bool:
        """Return whether the person has withdrawn, which returning a submission also means."""
        return self.withdrew or self.status == _RETURNED


class Mismatch(NamedTuple):
    """A Mismatch is one row of mismatches.csv: a person on whom the two records disagree."""

    prolific_pid: str
    problem: str
    status_here: str
    status_on_prolific: str


@dataclass(frozen=True)
class Approvals:
    """Compare the study's records with Prolific's. Both are keyed by ID in lower case."""

    visits: Mapping[str, ServerRecord]
    submissions: Mapping[str, Submission] | None = None
    """Prolific's records are None if the researcher has given no export from there."""

    def _submissions(self) -> Mapping[str, Submission]:
        return self.submissions or {}

    @property
    def completed(self) -> list[str]:
        """Return the IDs of all who completed the study, in order."""
        visits = self.visits.values()
        return sorted(visit.prolific_pid for visit in visits if visit.status == COMPLETED)

    @property
    def approved(self) -> list[str]:
        """Return the IDs of those who completed, and have neither withdrawn nor been rejected.

        A failed attention check excludes from the analysis, but never from payment.
        """
        barred = set()
        for key, submission in self._submissions().items():
            if submission.takes_data_back or submission.status == _REJECTED:
                barred.add(key)
        return [panel_id for panel_id in self.completed if panel_id.casefold() not in barred]

    @property
    def withdrawn(self) -> list[str]:
        """Return the IDs of those whose answers must stay out of the analysis, finished or not."""
        withdrawn = []
        for key, submission in self._submissions().items():
            if submission.withdrew or (submission.takes_data_back and key in self.visits):
                withdrawn.append(submission.prolific_pid)
        return sorted(withdrawn)

    @property
    def at_work(self) -> set[str]:
        """Return the IDs, in lower case, of those whom Prolific shows as still taking part."""
        return {key for key, each in self._submissions().items() if each.status in _AT_WORK}

    def mismatches(self) -> Iterator[Mismatch]:
        """Yield each person whom the researcher should look at before approving."""
        submissions = self._submissions()
        for key in sorted({*self.visits, *submissions}):
            visit = self.visits.get(key)
            submission = submissions.get(key)
            if problem := _disagreement(visit, submission):
                yield Mismatch(
                    prolific_pid=visit.prolific_pid if visit else submissions[key].prolific_pid,
                    problem=problem,
                    status_here=visit.status if visit else "",
                    status_on_prolific=submission.status if submission else "",
                )

    def write(self, folder: Path) -> None:
        """Write the list to approve and everyone's status, and any comparison with Prolific."""
        write_ids(folder / "approve.txt", self.approved)
        write_table(folder / "statuses.csv", ServerRecord._fields, sorted(self.visits.values()))
        if self.submissions is not None:
            write_table(folder / "mismatches.csv", Mismatch._fields, self.mismatches())
            write_ids(folder / "withdrawn.txt", self.withdrawn)


def visits_of(participants: pd.DataFrame) -> dict[str, ServerRecord]:
    """Return each person's visit, by ID in lower case. Of several, the furthest one counts."""
    rows = participants[list(ServerRecord._fields)].itertuples(index=False)
    visits = [ServerRecord(*row) for row in rows if row.prolific_pid]
    # The last visit of an ID wins. Completed ones are sorted last, and unfinished ones first.
    visits.sort(key=lambda visit: (visit.status == COMPLETED, visit.status != ACTIVE))
    return {visit.prolific_pid.casefold(): visit for visit in visits}


def read_submissions(paths: Iterable[Path]) -> dict[str, Submission]:
    """Read Prolific's demographic exports, and return one submission per ID in lower case.

    Of a person's several submissions, one that claims payment counts first, and then one that was
    taken back. Revoked consent holds for the person, in whichever submission it stands.
    """
    submissions = []
    for path in paths:
        table = read_table(path, ["participant_id", "status"], _COLUMN_ALIASES)
        table.coded("participant_id")  # This refuses a row that lacks its ID.
        for row in table.frame.to_dict("records"):
            submission = Submission(
                prolific_pid=row["participant_id"],
                status=_normalised(row["status"]),
                completion_code=row.get("completion_code", ""),
                withdrew=any(_normalised(cell) == _REVOKED for cell in row.values()),
            )
            submissions.append(submission)
    withdrawn = {each.prolific_pid.casefold() for each in submissions if each.withdrew}
    submissions.sort(key=lambda each: (each.claims_payment, each.takes_data_back))
    by_id = {each.prolific_pid.casefold(): each for each in submissions}
    return {key: each._replace(withdrew=key in withdrawn) for key, each in by_id.items()}


def _normalised(cell: str) -> str:
    """Return the cell in capitals, with spaces where Prolific may write underscores or hyphens."""
    return re.sub(r"[\s_-]+", " ", cell.upper())


def _disagreement(visit: ServerRecord | None, submission: Submission | None) -> str | None:
    """Return in words how the two records of one person disagree, or None if they do not."""
    completed = visit is not None and visit.status == COMPLETED
    if submission is None:
        return f"{'completed' if completed else 'arrived'} here, but is not on Prolific's list"
    claims = submission.claims_payment
    if visit is None:
        return "submitted on Prolific, but never arrived here" if claims else None
    if visit.status in _EXITS_THAT_MEAN_A_RETURN and (claims or submission.status == _REJECTED):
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
    if claims and _codes_differ(submission.completion_code, visit.completion_code):
        return f"entered the code {submission.completion_code}, but got {visit.completion_code}"
    return None


def _codes_differ(entered: str, shown: str) -> bool:
    """Return whether both codes are known, and differ in more than case."""
    if not entered or not shown or _normalised(entered) in _HIDDEN_CELLS:
        return False
    return entered.upper() != shown.upper()


def approvals_by_panel_study(
    export: Export, submissions: Mapping[str, Submission] | None
) -> dict[str, Approvals]:
    """Return the approvals of each panel study. People who came without one are under ""."""
    people = export.participants
    panel_studies = people["prolific_study_id"].map(label_for)
    return {
        panel_study: Approvals(visits_of(people[panel_studies == panel_study]), submissions)
        for panel_study in sorted(set(panel_studies))
    }


def write_approvals(
    export: Export, by_panel_study: Mapping[str, Approvals], draft: Path, out: Path
) -> Iterator[str]:
    """Write a list to approve for each panel study, unless no link has named any."""
    if by_panel_study.keys() <= {""}:
        return
    panel_studies = export.participants["prolific_study_id"].map(label_for)
    for panel_study, approvals in by_panel_study.items():
        if not approvals.completed:
            continue
        name = f"approve_{panel_study or _NO_STUDY_ID}.txt"
        write_ids(draft / name, approvals.approved)
        people = export.participants[panel_studies == panel_study]
        modes = " and ".join(sorted(set(people["mode"])))
        where = f"the panel's study {panel_study or '(none)'}, {modes}"
        yield f"{len(approvals.approved)} of them in {where}: {out / name}"
        # Someone who has a study's ID but no panel on record is taken to be from Prolific.
        if panel_study and set(people["panel"]) <= {PROLIFIC, ""}:
            arguments = shlex.join(["-s", panel_study, "-f", str(out / name)])
            command = f"prolific submission bulk-approve {arguments}"
            yield f"  Prolific's command line needs -s for these IDs: {command}"


def write_sona_credit(export: Export, draft: Path, out: Path) -> Iterator[str]:
    """Write the list of those who have earned credit on SONA, if anybody came from there."""
    people = export.participants
    from_sona = people[people["panel"] == SONA]
    if from_sona.empty:
        return
    earned = from_sona[(from_sona["rewarded"] == 1) & (from_sona["prolific_pid"] != "")]
    columns = ["prolific_pid", "status", "finished_at"]
    rows = earned[columns].sort_values(columns)
    header = ("survey_code", "status", "finished_at")
    write_table(draft / "sona_credit.csv", header, rows.itertuples(index=False))
    yield f"{len(rows)} earned credit on SONA: {out / 'sona_credit.csv'}"


def write_ids(path: Path, ids: Iterable[str]) -> None:
    """Write one ID on each line, to paste into a panel.

    A plain ID such as -AbC9 must arrive unchanged. Any other is guarded against spreadsheets.
    """
    lines = [each if re.fullmatch(PLAIN_ID, each) else as_text(each) for each in ids]
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
