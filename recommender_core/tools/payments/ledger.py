"""Which bonuses were listed or paid before, so that none is sent twice and none is forgotten.

recstudy cannot see what a panel has paid. It notes each bonus that it lists, and the researcher
says later whether that list was sent. The ledger is in the working directory, and each folder of
lists has a copy of its own part, which travels with it.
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
from recommender_core.tools.payments.bonus_files import lists_in, panel_study_of, read_list
from recommender_core.tools.payments.bonuses import Bonus

LEDGER = "bonus_ledger.json"
_FOLDERS_PART = "ledger_part.json"
PAID_BEFORE = "paid_before.txt"
Visit = tuple[str, str]
"""A study's name and oTree's participant code."""


class Entry(Settings):
    """The latest that is known of one bonus."""

    study: str
    participant: str
    id_hash: str
    """It tells that two bonuses are the same person's, without holding the panel's ID."""
    amount: Decimal
    file: str
    """The list that held it."""
    at: str
    paid: bool = False
    certain: bool = True
    """False if that list could mean another bonus of the same person."""

    @property
    def visit(self) -> Visit:
        return self.study, self.participant


_ENTRIES = TypeAdapter(list[Entry])


class Ledger:
    """What is known of earlier bonuses, and in particular of those in one export."""

    def __init__(self, bonuses: Sequence[Bonus]) -> None:
        self._bonuses = bonuses
        self._entries: dict[Visit, Entry] = {}
        self._by_id: dict[str, list[Bonus]] = defaultdict(list)
        for bonus in bonuses:
            self._by_id[bonus.person.panel_id.casefold()].append(bonus)
        self.unmatched: list[str] = []
        """IDs that were given as paid, but name no bonus in this export."""

    @classmethod
    def gather(cls, bonuses: Sequence[Bonus], out: Path, paid: Sequence[Path]) -> Self:
        """From the working directory, the folders of lists beside `out`, and those in `paid`."""
        ledger = cls(bonuses)
        beside = out.resolve().parent.glob("*/approve.txt") if bonuses else ()
        folders = [path.parent for path in beside]
        for file in (Path(LEDGER), *(folder / _FOLDERS_PART for folder in (*folders, *paid))):
            for entry in _entries_in(file):
                ledger._add(entry)
        # Earlier releases kept no ledger, so their lists are all that tells of them.
        for folder in (folder for folder in folders if not (folder / _FOLDERS_PART).exists()):
            for file in _files_in(folder):
                ledger._read(file, paid=False)
        for path in paid:
            ledger._mark_paid(path)
        return ledger

    def entry_of(self, bonus: Bonus) -> Entry | None:
        return self._entries.get(_visit_of(bonus))

    def note_listed(self, bonuses: Iterable[Bonus], file: Path) -> None:
        for bonus in bonuses:
            self._add(_entry(bonus, file))

    def unconfirmed_in(self, folder: Path) -> list[Entry]:
        """The bonuses that were listed in this folder, and that nobody has called paid since."""
        return [
            entry
            for entry in self._entries.values()
            if not entry.paid and Path(entry.file).parent == folder.resolve()
        ]

    def forget_unsent(self, folder: Path) -> None:
        """Before its lists are replaced, or a later --paid for the folder would cover them too."""
        for entry in self.unconfirmed_in(folder):
            del self._entries[entry.visit]

    def save_part(self, folder: Path) -> None:
        """Write what is known of this export's bonuses into their folder of lists."""
        own = [entry for entry in map(self.entry_of, self._bonuses) if entry]
        if self._bonuses:
            (folder / _FOLDERS_PART).write_bytes(_ENTRIES.dump_json(own, indent=1))

    def save(self) -> None:
        """Write all that is known into the working directory."""
        if not self._entries and not Path(LEDGER).exists():
            return
        draft = Path(f"{LEDGER}.new")  # An interruption must not leave half a ledger.
        draft.write_bytes(_ENTRIES.dump_json(list(self._entries.values()), indent=1))
        draft.replace(LEDGER)

    def _add(self, entry: Entry) -> None:
        """A payment outranks a listing, and otherwise the later entry counts."""
        both = [entry, self._entries.get(entry.visit, entry)]
        self._entries[entry.visit] = max(both, key=lambda e: (e.paid, e.paid and e.certain, e.at))

    def _mark_paid(self, path: Path) -> None:
        """`path` is a list or a folder of lists. The ledger stands in for any that were deleted."""
        full = path.resolve()
        deleted = [
            entry
            for entry in self._entries.values()
            if full in (Path(entry.file), Path(entry.file).parent) and not Path(entry.file).exists()
        ]
        for entry in deleted:
            self._add(entry.model_copy(update={"paid": True}))
        files = [path] if path.is_file() else _files_in(path)
        if not files and not deleted:
            raise InputError("There is no list of bonuses here. Name its file.", file=path)
        for file in files:
            self.unmatched += self._read(file, paid=True)

    def _read(self, file: Path, paid: bool) -> list[str]:
        """Note the bonuses that a list names, and return the IDs that name none in this export."""
        lines = dict(read_list(file))
        is_generated = file in _files_in(file.parent) and file.with_name("approve.txt").exists()
        if is_generated and file.with_name(_FOLDERS_PART).exists():
            return self._read_with_its_ledger(file, lines)
        panel_study, visits_of = panel_study_of(file), self._visits_by_person()
        unmatched = []
        for name, amount in lines.items():
            meant = self._by_id.get(name, [])
            if panel_study:
                meant = [bonus for bonus in meant if bonus.person.panel_study == panel_study]
                certain = len(meant) == 1
            else:
                # A researcher's own list is taken to be about this export, unless the person has
                # another bonus too. An earlier release's may be about any study.
                certain = not is_generated and len(visits_of[_hash_of(name)]) == 1
            unmatched += [] if meant else [name]
            for bonus in meant:
                sent = bonus.amount if amount is None else amount
                facts = {"amount": sent, "paid": paid, "certain": certain}
                if paid or not self.entry_of(bonus):
                    self._add(_entry(bonus, file).model_copy(update=facts))
        return unmatched

    def _read_with_its_ledger(self, file: Path, lines: Mapping[str, Decimal | None]) -> list[str]:
        """Mark a list as paid whose folder says which visits it means, in whatever study."""
        amounts = {_hash_of(name): amount for name, amount in lines.items()}
        for entry in _entries_in(file.with_name(_FOLDERS_PART)):
            if Path(entry.file).name == file.name and entry.id_hash in amounts and not entry.paid:
                sent = amounts[entry.id_hash] or entry.amount
                self._add(entry.model_copy(update={"paid": True, "amount": sent}))
        return [name for name in lines if name not in self._by_id]

    def _visits_by_person(self) -> dict[str, set[Visit]]:
        found = defaultdict(set)
        for entry in self._entries.values():
            found[entry.id_hash].add(entry.visit)
        for bonus in self._bonuses:
            found[_hash_of(bonus.person.panel_id)].add(_visit_of(bonus))
        return found


def _visit_of(bonus: Bonus) -> Visit:
    return bonus.person.study, bonus.person.participant


def _hash_of(panel_id: str) -> str:
    return hashlib.sha256(panel_id.casefold().encode()).hexdigest()[:16]


def _entry(bonus: Bonus, file: Path) -> Entry:
    return Entry(
        study=bonus.person.study,
        participant=bonus.person.participant,
        id_hash=_hash_of(bonus.person.panel_id),
        amount=bonus.amount,
        file=str(file.resolve()),
        at=timestamp(datetime.now(UTC)),
    )


def _files_in(folder: Path) -> list[Path]:
    """A folder's lists, and in a folder without a ledger its note of those paid before."""
    note = [] if (folder / _FOLDERS_PART).exists() else [*folder.glob(PAID_BEFORE)]
    return [*note, *lists_in(folder)]


def _entries_in(path: Path) -> list[Entry]:
    try:
        return _ENTRIES.validate_json(path.read_bytes()) if path.is_file() else []
    except ValidationError:
        cure = "Restore it, or delete it and name every list that you have sent with --paid."
        raise InputError(f"This record of earlier bonuses is damaged. {cure}", file=path) from None
