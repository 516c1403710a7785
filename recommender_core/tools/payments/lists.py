"""The lists for each study on the panel, since a panel's bulk fields take one study at a time.

Each function writes into a draft of the folder `out`, and yields what to tell the researcher.
"""

import os
import shlex
import string
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from recommender_core.analysis.export.tables import Export
from recommender_core.errors import InputError
from recommender_core.experiment.plan.identity import clean_id, label_for
from recommender_core.experiment.plan.panel import CURRENCIES, PROLIFIC, SONA
from recommender_core.experiment.records import COMPLETED
from recommender_core.files.tables.writing import write_table
from recommender_core.tools.payments.approvals import Payments, Submission, visits_of, write_ids
from recommender_core.tools.payments.bonus_files import split_into_lists, write_list
from recommender_core.tools.payments.bonuses import Bonus, obstacles
from recommender_core.tools.payments.ledger import PAID_BEFORE, Ledger

_NO_STUDY = "no_study_id"
_BY_HAND = "settle_by_hand.csv"


def by_panel_study(
    export: Export, submissions: Mapping[str, Submission] | None
) -> dict[str, Payments]:
    people = export.participants
    studies = people["prolific_study_id"].map(label_for)
    return {
        study: Payments(visits_of(people[studies == study]), submissions)
        for study in sorted(set(studies))
    }


def write_approvals(
    export: Export, studies: Mapping[str, Payments], draft: Path, out: Path
) -> Iterator[str]:
    people = export.participants
    labels = people["prolific_study_id"].map(label_for)
    for study, payments in studies.items() if any(studies) else ():
        if not payments.with_status(COMPLETED):
            continue
        name, part = f"approve_{study or _NO_STUDY}.txt", people[labels == study]
        write_ids(draft / name, payments.approved)
        where = f"the panel's study {study or '(none)'}, {' and '.join(sorted(set(part['mode'])))}"
        yield f"{len(payments.approved)} of them in {where}: {out / name}"
        # The first release knew no other panel, and did not note it.
        if study and set(part["panel"]) <= {PROLIFIC, ""}:
            command = ["prolific", "submission", "bulk-approve", "-s", study, "-f", str(out / name)]
            yield f"  Prolific's command line needs -s for these IDs: {shlex.join(command)}"


def write_bonuses(
    bonuses: Sequence[Bonus],
    studies: Mapping[str, Payments],
    ledger: Ledger,
    list_again: bool,
    draft: Path,
    out: Path,
) -> Iterator[str]:
    """Each bonus ends up in one place: on a list, among those paid, or to be settled by hand."""
    paid, by_hand = _settled(bonuses, studies, ledger)
    due = [bonus for bonus in bonuses if bonus not in by_hand and bonus not in paid]
    if not list_again:
        _refuse_listed(due, ledger)
    if due and not any(map(ledger.entry_of, bonuses)):
        yield (
            "No earlier list of these bonuses is known here, so each counts as unpaid. If you "
            "paid some from another folder or computer, run this again with --list-again, and "
            "name those with --paid."
        )
    for study in sorted({bonus.person.panel_study for bonus in bonuses}):
        of_study = [bonus for bonus in due if bonus.person.panel_study == study]
        for name, listed in split_into_lists(of_study, study).items():
            write_list(draft / name, listed)
            ledger.note_listed(listed, out / name)
            total = f"{sum(b.amount for b in listed):.2f} {listed[0].currency if listed else ''}"
            yield f"{len(listed)} bonus(es) of {total.strip()} in all: {out / name}"
    for currency in sorted(
        {b.currency for b in due if len(CURRENCIES.get(b.person.panel, ())) > 1}
    ):
        yield f"A list names no currency. Send these only from an account that pays in {currency}."
    if due:
        yield f"Send each list once. Then add {options_once_sent(out)} to the next run."
    if paid:
        # With semicolons, so that it is not taken for a list to pay.
        lines = (f"{b.person.panel_id};{b.amount}\n" for b in bonuses if b in paid)
        (draft / PAID_BEFORE).write_text("".join(lines), "utf-8")
        yield f"{len(paid)} already paid, and left out: {out / PAID_BEFORE}"
    rows = [
        (b.person.panel_id, f"{b.amount:.2f}", problem, b.currency, b.person.participant)
        for b, problem in by_hand.items()
    ]
    header = ("prolific_pid", "bonus", "problem", "currency", "participant")
    write_table(draft / _BY_HAND, header, rows)
    if by_hand:
        yield f"{len(by_hand)} bonus(es) are on no list. Settle them by hand: {out / _BY_HAND}"


def options_once_sent(out: Path) -> str:
    """What to add to the command after sending a folder's lists. It names a free folder, too."""
    stem = str(out).rstrip(string.digits)
    names = (Path(f"{stem}{number}") for number in count(2))
    free = next(name for name in names if name != out and not name.exists())
    return shlex.join(["--paid", str(out), "--out", str(free)])


def _settled(
    bonuses: Sequence[Bonus], studies: Mapping[str, Payments], ledger: Ledger
) -> tuple[set[Bonus], dict[Bonus, str]]:
    """The bonuses that are paid, and those that need a look, each with the reason."""
    paid: set[Bonus] = set()
    by_hand: dict[Bonus, str] = {}
    for study, payments in studies.items():
        of_study = [bonus for bonus in bonuses if bonus.person.panel_study == study]
        by_hand |= obstacles(of_study, {name.casefold() for name in payments.approved})
    for bonus in bonuses:
        entry = ledger.entry_of(bonus)
        if entry is None or not entry.paid:
            continue
        if not entry.certain:
            by_hand[bonus] = f"is in {Path(entry.file).name}, which does not say for which study"
        elif entry.amount != bonus.amount:
            by_hand[bonus] = f"was paid {entry.amount:.2f}"
        else:
            by_hand.pop(bonus, None)
            paid.add(bonus)
    return paid, by_hand


def _refuse_listed(due: Sequence[Bonus], ledger: Ledger) -> None:
    """Only the researcher knows whether an earlier list was sent, and either guess could cost."""
    earlier = [Path(entry.file).parent for entry in map(ledger.entry_of, due) if entry]
    if earlier:
        here = f"{Path.cwd().resolve()}{os.sep}"
        folders = sorted({str(folder).removeprefix(here) for folder in earlier})
        options = " ".join(f"--paid {shlex.quote(folder)}" for folder in folders)
        raise InputError(
            f"{len(earlier)} of these bonuses were listed before, in {', '.join(folders)}, and a "
            f"bonus sent twice is paid twice. If you sent them, add {options}. If you did not, "
            "add --list-again, and send only the new lists."
        )


def write_credit(export: Export, draft: Path, out: Path) -> Iterator[str]:
    people = export.participants
    if (people["panel"] == SONA).any():
        earned = people[(people["panel"] == SONA) & (people["rewarded"] == 1)]
        columns = ["prolific_pid", "status", "finished_at"]
        has_id = earned["prolific_pid"].map(clean_id).notna()
        rows = earned.loc[has_id, columns].sort_values(columns)
        header = ("survey_code", *columns[1:])
        write_table(draft / "sona_credit.csv", header, rows.itertuples(index=False))
        yield f"{len(rows)} earned credit on SONA: {out / 'sona_credit.csv'}"
