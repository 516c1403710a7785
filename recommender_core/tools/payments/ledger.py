"""Remember which bonuses were listed or paid, so that none is sent twice and none is forgotten.

recstudy cannot see what a panel has paid. It notes each bonus that it lists, and the researcher
says later, with --paid, whether that list was sent. The ledger is a file in the working directory.
Each folder of lists also has a copy of its own part, which travels with it to other computers.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from recommender_core.errors import InputError
from recommender_core.experiment.records import timestamp
from recommender_core.files.settings import Settings
from recommender_core.tools.payments.bonuses import Bonus, lists_in, panel_study_of, read_list

LEDGER = "bonus_ledger.json"
_LEDGER_PART = "ledger_part.json"
PAID_BEFORE = "paid_before.txt"

BonusKey = tuple[str, str]
"""A bonus is identified by its study's name and oTree's participant code."""


class LedgerEntry(Settings):
    """A LedgerEntry holds the latest that is known of one bonus."""

    study: str
    participant: str
    id_hash: str
    """The hash shows that two bonuses are the same person's, without holding the panel's ID."""
    amount: Decimal
    file: str
    """The list that held the bonus is named by its full path."""
    at: str
    paid: bool = False
    certain: bool = True
    """An entry is not certain if its list could mean another bonus of the same person."""

    @property
    def key(self) -> BonusKey:
        return self.study, self.participant


_ENTRIES_AS_JSON = TypeAdapter(list[LedgerEntry])


class Ledger:
    """A Ledger holds all that is known of past bonuses, and matches it to those of one export."""

    def __init__(self, bonuses: Sequence[Bonus]) -> None:
        self._bonuses = bonuses
        self._entries: dict[BonusKey, LedgerEntry] = {}
        self._bonuses_by_id: dict[str, list[Bonus]] = defaultdict(list)
        for bonus in bonuses:
            self._bonuses_by_id[bonus.person.panel_id.casefold()].append(bonus)
        self.unmatched: list[str] = []
        """These IDs were given as paid, but have no bonus in this export."""

    @classmethod
    def gather(cls, bonuses: Sequence[Bonus], out: Path, paid: Sequence[Path]) -> Self:
        """Read the working directory's ledger, the folders beside `out`, and the lists in `paid`.

        `paid` holds the lists, or folders of lists, that the researcher says were sent.
        """
        ledger = cls(bonuses)
        neighbours = []
        if bonuses:
            neighbours = [path.parent for path in out.resolve().parent.glob("*/approve.txt")]
        parts = [folder / _LEDGER_PART for folder in (*neighbours, *paid)]
        for file in (Path(LEDGER), *parts):
            for entry in _read_entries(file):
                ledger._add(entry)
        for folder in neighbours:
            # Without its part of the ledger, a folder's lists are the only record of its bonuses.
            if not (folder / _LEDGER_PART).exists():
                for file in _files_naming_bonuses(folder):
                    ledger._take_in_list(file, paid=False)
        for path in paid:
            ledger._mark_paid(path)
        return ledger

    def entry_of(self, bonus: Bonus) -> LedgerEntry | None:
        """Return what is known of this bonus, or None if it has never been listed or paid."""
        return self._entries.get(_key_of(bonus))

    def note_listed(self, bonuses: Iterable[Bonus], file: Path) -> None:
        """Record that these bonuses have been written into this list."""
        for bonus in bonuses:
            self._add(_new_entry(bonus, file))

    def unconfirmed_in(self, folder: Path) -> list[LedgerEntry]:
        """Return the bonuses that were listed in this folder, and that nobody has called paid."""
        return [
            entry
            for entry in self._entries.values()
            if not entry.paid and Path(entry.file).parent == folder.resolve()
        ]

    def forget_unsent(self, folder: Path) -> None:
        """Forget a folder's unsent lists, which are about to be replaced.

        Otherwise a later --paid for that folder would cover them too.
        """
        for entry in self.unconfirmed_in(folder):
            del self._entries[entry.key]

    def save_part(self, folder: Path) -> None:
        """Write what is known of this export's bonuses into their folder of lists."""
        if self._bonuses:
            entries = [entry for entry in map(self.entry_of, self._bonuses) if entry]
            (folder / _LEDGER_PART).write_bytes(_ENTRIES_AS_JSON.dump_json(entries, indent=1))

    def save(self) -> None:
        """Write all that is known into the working directory."""
        if not self._entries and not Path(LEDGER).exists():
            return
        draft = Path(f"{LEDGER}.new")  # An interruption must not leave half a ledger.
        draft.write_bytes(_ENTRIES_AS_JSON.dump_json(list(self._entries.values()), indent=1))
        draft.replace(LEDGER)

    def _add(self, entry: LedgerEntry) -> None:
        """Keep the entry, unless one that outranks it is known of the same bonus."""
        known = self._entries.get(entry.key)
        if known is None or _rank(entry) >= _rank(known):
            self._entries[entry.key] = entry

    def _mark_paid(self, path: Path) -> None:
        """Record a list, or a folder of lists, as sent. The ledger stands in for deleted ones."""
        full_path = path.resolve()
        deleted = []
        for entry in self._entries.values():
            file = Path(entry.file)
            if full_path in (file, file.parent) and not file.exists():
                deleted.append(entry)
        for entry in deleted:
            self._add(entry.model_copy(update={"paid": True}))
        files = [path] if path.is_file() else _files_naming_bonuses(path)
        if not files and not deleted:
            raise InputError("There is no list of bonuses here. Name its file.", file=path)
        for file in files:
            self.unmatched += self._take_in_list(file, paid=True)

    def _take_in_list(self, file: Path, paid: bool) -> list[str]:
        """Record the bonuses that a list names, and return the IDs that have none in this export.

        A line holds only an ID, and the person may have bonuses in several studies. If nothing
        tells which of them is meant, the entry is marked as not certain.
        """
        amounts = dict(read_list(file))
        is_by_recstudy = _is_written_by_recstudy(file)
        if is_by_recstudy and file.with_name(_LEDGER_PART).exists():
            self._mark_paid_by_ledger_part(file, amounts)
            return [panel_id for panel_id in amounts if panel_id not in self._bonuses_by_id]

        panel_study = panel_study_of(file)
        keys_by_person = self._keys_by_id_hash()
        unmatched = []
        for panel_id, amount in amounts.items():
            meant = self._bonuses_by_id.get(panel_id, [])
            if panel_study:
                meant = [bonus for bonus in meant if bonus.person.panel_study == panel_study]
                certain = len(meant) == 1
            elif is_by_recstudy:
                certain = False  # Without its part of the ledger, it may be about any study.
            else:
                # A researcher's own list is taken to be about this export, unless the person has
                # another bonus too.
                certain = len(keys_by_person[_hash_of(panel_id)]) == 1
            if not meant:
                unmatched.append(panel_id)
            for bonus in meant:
                if paid or not self.entry_of(bonus):
                    sent = bonus.amount if amount is None else amount
                    facts = {"amount": sent, "paid": paid, "certain": certain}
                    self._add(_new_entry(bonus, file).model_copy(update=facts))
        return unmatched

    def _mark_paid_by_ledger_part(self, file: Path, amounts: Mapping[str, Decimal | None]) -> None:
        """Record a list as sent whose folder says which bonuses it means, in whatever study."""
        amounts_by_hash = {_hash_of(panel_id): amount for panel_id, amount in amounts.items()}
        for entry in _read_entries(file.with_name(_LEDGER_PART)):
            is_on_list = Path(entry.file).name == file.name and entry.id_hash in amounts_by_hash
            if is_on_list and not entry.paid:
                sent = amounts_by_hash[entry.id_hash] or entry.amount
                self._add(entry.model_copy(update={"paid": True, "amount": sent}))

    def _keys_by_id_hash(self) -> dict[str, set[BonusKey]]:
        """Return every bonus of each person, whether it is in the ledger or in this export."""
        keys = defaultdict(set)
        for entry in self._entries.values():
            keys[entry.id_hash].add(entry.key)
        for bonus in self._bonuses:
            keys[_hash_of(bonus.person.panel_id)].add(_key_of(bonus))
        return keys


def _rank(entry: LedgerEntry) -> tuple[bool, bool, str]:
    """Order entries: a listing, then a doubtful payment, then a certain one, and last by time."""
    return entry.paid, entry.paid and entry.certain, entry.at


def _key_of(bonus: Bonus) -> BonusKey:
    return bonus.person.study, bonus.person.participant


def _hash_of(panel_id: str) -> str:
    return hashlib.sha256(panel_id.casefold().encode()).hexdigest()[:16]


def _new_entry(bonus: Bonus, file: Path) -> LedgerEntry:
    return LedgerEntry(
        study=bonus.person.study,
        participant=bonus.person.participant,
        id_hash=_hash_of(bonus.person.panel_id),
        amount=bonus.amount,
        file=str(file.resolve()),
        at=timestamp(datetime.now(UTC)),
    )


def _is_written_by_recstudy(file: Path) -> bool:
    """Return whether the list lies in a folder from `recstudy payments`, under one of its names."""
    return file in _files_naming_bonuses(file.parent) and file.with_name("approve.txt").exists()


def _files_naming_bonuses(folder: Path) -> list[Path]:
    """Return a folder's lists and, if it lacks its part of the ledger, its file of those paid."""
    if (folder / _LEDGER_PART).exists():
        return lists_in(folder)
    return [*folder.glob(PAID_BEFORE), *lists_in(folder)]


def _read_entries(path: Path) -> list[LedgerEntry]:
    """Read a ledger or a folder's part of one. A file that does not exist has no entries."""
    if not path.is_file():
        return []
    try:
        return _ENTRIES_AS_JSON.validate_json(path.read_bytes())
    except ValidationError:
        cure = "Restore it, or delete it and name every list that you have sent with --paid."
        raise InputError(f"This record of earlier bonuses is damaged. {cure}", file=path) from None
