"""The project's studies as read from disk. A broken one leaves the others running."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.study import Study, load_study
from recommender_core.study.loading import NAME_RULE, STUDY_NAME, study_folders
from study_pages.archive import Archive, Listing, listing_of


@dataclass(frozen=True)
class FolderState:
    """A folder at one moment: the study and its files, or why it cannot run."""

    listing: Listing
    loaded: tuple[Study, Archive] | str

    def opened(self) -> tuple[Study, Archive]:
        if isinstance(self.loaded, str):
            raise InputError(self.loaded)
        return self.loaded


_latest: dict[str, FolderState] = {}
_served: dict[str, FolderState] = {}


def is_production(environment: Mapping[str, str] = os.environ) -> bool:
    return environment.get("OTREE_PRODUCTION", "") not in ("", "0")


def study_names() -> list[str]:
    return [folder.name for folder in study_folders(Path())]


def folder_of(name: str) -> Path:
    return Path("studies", name)


def study_on_disk(name: str) -> Study:
    """What a new session would start from. Raises InputError if it is broken or gone."""
    return _read(name).opened()[0]


def take_up(name: str) -> Study:
    """Serve the study on disk from now on, unless it is broken."""
    reading = _read(name)
    study, _ = reading.opened()
    _served[name] = reading
    return study


def served(name: str) -> tuple[Study, Archive]:
    """Under devserver an edit shows at once; in production it waits for `take_up` or a restart."""
    if name not in _served or not is_production():
        _served[name] = _read(name)
    return _served[name].opened()


def study_named(name: str) -> Study:
    """Raises InputError if the study is broken or gone."""
    return served(name)[0]


def has_waiting_edit(name: str) -> bool:
    return name in _served and _served[name].listing != listing_of(folder_of(name))


def _read(name: str) -> FolderState:
    folder = folder_of(name)
    listing = listing_of(folder)
    if name not in _latest or _latest[name].listing != listing:
        _latest[name] = FolderState(listing, _load(folder, listing))
    return _latest[name]


def _load(folder: Path, listing: Listing) -> tuple[Study, Archive] | str:
    if not STUDY_NAME.fullmatch(folder.name):
        return f"{folder}: {NAME_RULE} Rename the folder."
    try:
        loaded = load_study(folder), Archive(folder, listing)
    except (InputError, OSError) as error:
        return str(error)
    if not listing.items() <= listing_of(folder).items():
        return f"{folder}: A file changed while the study was being read. Try again."
    return loaded


@lru_cache(maxsize=32)
def procedure_of(study: Study, mode: str) -> Procedure:
    return Procedure(study, mode)
