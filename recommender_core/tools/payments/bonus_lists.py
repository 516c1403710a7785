"""Decide which bonuses are due, and write them into one list for each panel study.

Each bonus ends up in exactly one place: on a list to pay, among those that were paid before, or in
a table that the researcher must settle by hand.
"""

import itertools
import os
import re
import shlex
import string
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.experiment.plan.panel import CURRENCIES, SERVICES
from recommender_core.experiment.records import COMPLETED
from recommender_core.files.tables.writing import write_table
from recommender_core.tools.payments.approvals import PLAIN_ID, Approvals
from recommender_core.tools.payments.bonuses import Bonus, split_into_lists, write_list
from recommender_core.tools.payments.ledger import PAID_BEFORE, Ledger

_BY_HAND = "settle_by_hand.csv"


def write_bonuses(
    bonuses: Sequence[Bonus],
    by_panel_study: Mapping[str, Approvals],
    ledger: Ledger,
    list_again: bool,
    draft: Path,
    out: Path,
) -> Iterator[str]:
    """Write the bonuses into `draft`, which becomes `out`, and yield what to tell the researcher.

    Unless `list_again` is set, raise InputError if a bonus that is due has been listed before.
    """
    paid, by_hand = _paid_and_doubtful(bonuses, by_panel_study, ledger)
    due = [bonus for bonus in bonuses if bonus not in by_hand and bonus not in paid]
    if not list_again:
        _refuse_if_listed_before(due, ledger)
    if due and not any(ledger.entry_of(bonus) for bonus in bonuses):
        yield (
            "No earlier list of these bonuses is known here, so each counts as unpaid. If you "
            "paid some from another folder or computer, run this again with --list-again, and "
            "name those with --paid."
        )

    for panel_study in sorted({bonus.person.panel_study for bonus in bonuses}):
        due_in_study = [bonus for bonus in due if bonus.person.panel_study == panel_study]
        for name, listed in split_into_lists(due_in_study, panel_study).items():
            write_list(draft / name, listed)
            ledger.note_listed(listed, out / name)
            yield f"{len(listed)} bonus(es) of {_total_in_words(listed)} in all: {out / name}"
    for currency in _currencies_to_name(due):
        yield f"A list names no currency. Send these only from an account that pays in {currency}."
    if due:
        yield f"Send each list once. Then add {options_once_sent(out)} to the next run."

    if paid:
        # The file has semicolons, so that it is not taken for a list to pay.
        lines = [f"{bonus.person.panel_id};{bonus.amount}\n" for bonus in bonuses if bonus in paid]
        (draft / PAID_BEFORE).write_text("".join(lines), "utf-8")
        yield f"{len(paid)} already paid, and left out: {out / PAID_BEFORE}"
    _write_doubtful(draft / _BY_HAND, by_hand)
    if by_hand:
        yield f"{len(by_hand)} bonus(es) are on no list. Settle them by hand: {out / _BY_HAND}"


def options_once_sent(out: Path) -> str:
    """Return the options to add after sending this folder's lists. They name a free folder too."""
    stem = str(out).rstrip(string.digits)
    candidates = (Path(f"{stem}{number}") for number in itertools.count(2))
    free = next(folder for folder in candidates if folder != out and not folder.exists())
    return shlex.join(["--paid", str(out), "--out", str(free)])


def _paid_and_doubtful(
    bonuses: Sequence[Bonus], by_panel_study: Mapping[str, Approvals], ledger: Ledger
) -> tuple[set[Bonus], dict[Bonus, str]]:
    """Return the bonuses that are paid, and those to settle by hand, each with its reason."""
    paid: set[Bonus] = set()
    by_hand: dict[Bonus, str] = {}
    for panel_study, approvals in by_panel_study.items():
        of_study = [bonus for bonus in bonuses if bonus.person.panel_study == panel_study]
        approved = {panel_id.casefold() for panel_id in approvals.approved}
        by_hand |= _reasons_not_to_list(of_study, approved)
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


def _reasons_not_to_list(bonuses: Sequence[Bonus], approved: Collection[str]) -> dict[Bonus, str]:
    """Return those of one panel study's bonuses that its bulk field cannot pay as promised.

    `approved` holds the IDs, in lower case, of those who are approved in that study.
    """
    of_finishers = [bonus for bonus in bonuses if bonus.person.status == COMPLETED]
    times_finished = Counter(bonus.person.panel_id.casefold() for bonus in of_finishers)
    promised = {currency for bonus in of_finishers for currency in bonus.currencies}
    reasons = {}
    for bonus in bonuses:
        person = bonus.person
        panel_id = person.panel_id.casefold()
        payable = CURRENCIES.get(person.panel)
        if person.status != COMPLETED:
            reasons[bonus] = "did not finish"
        elif not panel_id:
            reasons[bonus] = "has no ID"
        elif panel_id not in approved:
            reasons[bonus] = "returned, was rejected or revoked consent"
        elif not re.fullmatch(PLAIN_ID, panel_id):  # A comma in it could set another amount.
            reasons[bonus] = "has an ID that the bulk field could misread"
        elif times_finished[panel_id] > 1:
            reasons[bonus] = "finished more than once"
        elif payable and not bonus.currencies.issubset(payable):
            panel = SERVICES[person.panel].name
            reasons[bonus] = f"was promised {bonus.currency}, which {panel} cannot pay"
        elif len(promised) > 1:
            reasons[bonus] = f"is in a study that promised {' and '.join(sorted(promised))}"
    return reasons


def _refuse_if_listed_before(due: Sequence[Bonus], ledger: Ledger) -> None:
    """Raise InputError if any of these bonuses is on a list that may or may not have been sent.

    Only the researcher knows which, and either guess could cost somebody money.
    """
    entries = [entry for entry in map(ledger.entry_of, due) if entry]
    if not entries:
        return
    here = f"{Path.cwd().resolve()}{os.sep}"
    folders = sorted({str(Path(entry.file).parent).removeprefix(here) for entry in entries})
    options = " ".join(f"--paid {shlex.quote(folder)}" for folder in folders)
    raise InputError(
        f"{len(entries)} of these bonuses were listed before, in {', '.join(folders)}, and a "
        f"bonus sent twice is paid twice. If you sent them, add {options}. If you did not, "
        "add --list-again, and send only the new lists."
    )


def _total_in_words(listed: Sequence[Bonus]) -> str:
    total = sum(bonus.amount for bonus in listed)
    currency = listed[0].currency if listed else ""
    return f"{total:.2f} {currency}".strip()


def _currencies_to_name(due: Sequence[Bonus]) -> list[str]:
    """Return the currencies of the bonuses on any panel whose accounts differ in currency."""
    currencies = set()
    for bonus in due:
        if len(CURRENCIES.get(bonus.person.panel, ())) > 1:
            currencies.add(bonus.currency)
    return sorted(currencies)


def _write_doubtful(path: Path, by_hand: Mapping[Bonus, str]) -> None:
    rows = []
    for bonus, reason in by_hand.items():
        person = bonus.person
        amount = f"{bonus.amount:.2f}"
        rows.append((person.panel_id, amount, reason, bonus.currency, person.participant))
    write_table(path, ("prolific_pid", "bonus", "problem", "currency", "participant"), rows)
