"""Gathering what a study shows of its folder: its own pages, images, sound and video."""

from dataclasses import replace
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.experiment.content import media
from recommender_core.experiment.loaded_study import MAX_PAGE_BYTES, PAGES, Study
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.file_names import composed
from recommender_core.study.settings_file.declaration import Declaration


def with_files(
    study: Study,
    declared: Declaration,
    sequences: list[Sequence],
    problems: list[InputError],
    doubts: list[InputError],
) -> Study:
    folder, catalogue, languages = study.folder, study.catalogue, study.plan.languages
    screens = [screen for each in sequences for screen in each.screens]
    if study.plan.steps_of_type("page"):
        study = replace(study, pages=_own_pages(folder / PAGES))
    files = {path for screen in screens for path in screen.files(study)}
    known = len(problems)
    if not declared.is_released_format:
        files.update(media.catalogue_media(folder, catalogue, languages, problems))
    elif columns := media.media_columns(catalogue, languages):
        message = f"The column `{min(columns)}` plays only in format 2. Run recstudy upgrade."
        doubts.append(InputError(message, file=folder / "items.csv"))
    names = sorted(path.name for path in files if path.parent == Path(media.MEDIA))
    clips = {name: media.read_clip(folder, name) for name in names}
    doubts += media.media_doubts(folder, list(clips.values()))
    study = replace(study, files=frozenset(files), clips=clips)
    for screen in screens if len(problems) == known else ():
        if screen.listen and not screen.plays_media(study):
            cause = "This step shows no sound or video"
            message = f"{cause}. Name files in the column `audio` or `video`, or remove `listen`."
            place = declared.place(f"steps.{screen.name}.listen")
            problems.append(InputError(message, file=folder / "study.toml", place=place))
    return study


def _own_pages(folder: Path) -> dict[str, bytes]:
    """Of a file that is too large, just enough to tell so."""
    pages = {}
    for path in sorted(path for path in folder.rglob("[!.]*") if path.is_file()):
        with path.open("rb") as file:
            pages[composed(path.relative_to(folder).as_posix())] = file.read(MAX_PAGE_BYTES + 1)
    return pages
