"""Load the project's studies from their folders. A broken study leaves the others running.

The study *on disk* is whatever its folder holds at this moment. The study that is *served* is the
one that participants get. Under devserver the two are the same, so an edit shows at once. In
production an edit waits for the next new session or restart, so that nobody meets half of one.
"""

from dataclasses import dataclass
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.models.plugins.functions import PLUGINS
from recommender_core.models.plugins.runners import plugins_run_by
from recommender_core.models.plugins.workers import InWorkers
from recommender_core.study import Study, load_study
from recommender_core.study.folders import NAME_RULE, STUDY_NAME, study_folders
from study_pages.production import is_production
from study_pages.versions.archive import Archive, Listing, listing_of


@dataclass(frozen=True)
class FolderState:
    """A FolderState is what a study's folder held at one moment."""

    listing: Listing
    loaded: tuple[Study, Archive] | str
    """This is the study with an archive of its files, or else the reason why it cannot run."""

    def study_and_archive(self) -> tuple[Study, Archive]:
        """Return what was loaded, or raise InputError if the study cannot run."""
        if isinstance(self.loaded, str):
            raise InputError(self.loaded)
        return self.loaded


_last_read: dict[str, FolderState] = {}
_served: dict[str, FolderState] = {}


def study_names() -> list[str]:
    return [folder.name for folder in study_folders(Path())]


def folder_of(name: str) -> Path:
    return Path("studies", name)


def study_on_disk(name: str) -> Study:
    """Return the study that a new session would get. Raise InputError if it is broken or gone."""
    study, _ = _read_folder(name).study_and_archive()
    return study


def start_serving(name: str) -> Study:
    """Serve the study on disk from here on. If it is broken, raise InputError instead."""
    state = _read_folder(name)
    study, _ = state.study_and_archive()
    _served[name] = state
    return study


def served_study(name: str) -> Study:
    """Return the study that is being served. Raise InputError if it is broken or gone."""
    study, _ = served_study_and_archive(name)
    return study


def served_study_and_archive(name: str) -> tuple[Study, Archive]:
    """Return the study that is being served, with an archive of the files it was loaded from."""
    if name not in _served or not is_production():
        _served[name] = _read_folder(name)
    return _served[name].study_and_archive()


def has_waiting_edit(name: str) -> bool:
    """Return whether the folder has been edited since the served study was loaded from it."""
    return name in _served and _served[name].listing != listing_of(folder_of(name))


def archive_if_plugins_edited(study: Study) -> Archive | None:
    """Return the served study's archive if its plug-ins on disk are no longer the ones in it."""
    state = _served.get(study.name)
    if state is None or isinstance(state.loaded, str) or state.loaded[0] is not study:
        return None
    prefix = f"{PLUGINS}/"
    before = {name: file for name, file in state.listing.items() if name.startswith(prefix)}
    now = {prefix + name: file for name, file in listing_of(study.folder / PLUGINS).items()}
    return None if before.items() <= now.items() else state.loaded[1]


def _read_folder(name: str) -> FolderState:
    """Return the folder's present state. The study is loaded again only if a file has changed."""
    folder = folder_of(name)
    listing = listing_of(folder)
    if name not in _last_read or _last_read[name].listing != listing:
        _last_read[name] = FolderState(listing, _load(folder, listing))
    return _last_read[name]


def _load(folder: Path, listing: Listing) -> tuple[Study, Archive] | str:
    """Return the folder's study and an archive of it, or else the reason why it cannot run."""
    if not STUDY_NAME.fullmatch(folder.name):
        return f"{folder}: {NAME_RULE} Rename the folder."
    try:
        # The server never imports a plug-in itself, since that might not return.
        with plugins_run_by(InWorkers()):
            loaded = load_study(folder), Archive(folder, listing)
    except (InputError, OSError) as error:
        return str(error)
    files_are_unchanged = listing.items() <= listing_of(folder).items()
    if not files_are_unchanged:
        return f"{folder}: A file changed while the study was being read. Try again."
    return loaded
