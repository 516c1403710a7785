"""Find and check the sound, video and captions that the catalogue and a study's own pages name."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from recommender_core.errors import InputError
from recommender_core.experiment.content.media_formats import (
    FORMATS,
    KINDS,
    SAFE_FORMAT,
    Format,
    Unplayable,
    seconds_of,
)
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.file_names import as_saved, composed

MEDIA = "media"
"""This folder of a study holds its sound and video."""
MAX_MEDIA_BYTES = 500_000_000
CAPTIONS_TYPE = ".vtt"
MAX_CAPTIONS_BYTES = 2_000_000
_TIME = r"(\d+:)?[0-5]\d:[0-5]\d\.\d{3}"
_CUE_TIMES = re.compile(rf"{_TIME}\s*-->\s*{_TIME}")


class Clip(NamedTuple):
    """A Clip is one file of sound or video in the study's media/."""

    name: str
    format: Format
    seconds: float
    digest: str
    """The SHA-256 hash of its content."""

    @property
    def public_name(self) -> str:
        """The name that the browser asks for. The file's own could tell the condition."""
        return self.digest[:32] + Path(self.name).suffix.lower()


class Captions(NamedTuple):
    """Captions are one WebVTT file in the study's media/, with what its <track> says of it."""

    name: str
    kind: str
    language: str
    label: str
    is_default: bool
    """Whether they are shown without the person switching them on."""


def captions_fault(folder: Path, name: str) -> str | None:
    """Return why a browser could not show this file as captions, or None if it can."""
    path = as_saved(folder / MEDIA / name)
    if Path(name).name != name or path.suffix.lower() != CAPTIONS_TYPE:
        return f"`{name}` must be the name of a file in media/ that ends in {CAPTIONS_TYPE}."
    if not path.is_file():
        return f"The captions `{name}` are missing. Put them into {path.parent}."
    if path.stat().st_size > MAX_CAPTIONS_BYTES:
        return f"The captions `{name}` are over {MAX_CAPTIONS_BYTES:,} bytes. Shorten them."
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        return f"`{name}` is not in UTF-8. Save it with that encoding."
    timings = [line.strip() for line in text.splitlines() if "-->" in line]
    if not re.match(r"WEBVTT\s", text) or not timings or not all(map(_CUE_TIMES.match, timings)):
        cure = "Begin it with the line WEBVTT, and write times as 00:01.000 --> 00:04.000."
        return f"`{name}` is no WebVTT file. {cure}"
    return None


def clip_fault(folder: Path, name: str, kind: str) -> str | None:
    """Return why a file cannot be played as this kind, audio or video, or None if it can."""
    path = as_saved(folder / MEDIA / name)
    suffixes = [suffix for suffix, known in FORMATS.items() if known.kind == kind]
    if Path(name).name != name or path.suffix.lower() not in suffixes:
        return f"`{name}` must be the name of a file in media/ that ends in {', '.join(suffixes)}."
    if not path.is_file():
        names = [composed(other.name) for other in path.parent.glob("*") if other.is_file()]
        alike = [other for other in names if other.lower() == composed(name).lower()]
        cure = f"Write `{alike[0]}`: case counts" if alike else f"Put it into {path.parent}"
        return f"The {kind} file `{name}` is missing. {cure}."
    try:
        if path.stat().st_size > MAX_MEDIA_BYTES:
            return f"The {kind} file `{name}` is over {MAX_MEDIA_BYTES:,} bytes. Make it smaller."
        seconds_of(path)
    except (Unplayable, OSError) as cause:
        return f"`{name}` cannot be played: {cause}. Save it as {SAFE_FORMAT[kind]}."
    return None


def read_clip(folder: Path, name: str) -> Clip:
    """Read the length and the hash of a file in which `clip_fault` has found nothing."""
    path = as_saved(folder / MEDIA / name)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Clip(name, FORMATS[path.suffix.lower()], round(seconds_of(path), 3), digest)


def media_columns(catalogue: Catalogue, languages: tuple[str, ...]) -> dict[str, str]:
    """Return the catalogue's columns that name sound or video, each with its kind.

    A column such as `audio_de` stands in for `audio` in its language.
    """
    endings = ["", *(f"_{language.replace('-', '_')}" for language in languages)]
    columns = {kind + ending: kind for kind in KINDS for ending in endings}
    return {column: kind for column, kind in columns.items() if column in catalogue.own_columns}


def clip_name(catalogue: Catalogue, item: str, language: str) -> str:
    """Return the name of an item's sound or video file, or an empty string if it has none."""
    return "".join(catalogue.cell(item, kind, language) for kind in KINDS)


def catalogue_media(
    folder: Path, catalogue: Catalogue, languages: tuple[str, ...], problems: list[InputError]
) -> Iterator[Path]:
    """Return the paths of the items' usable files, and add each fault to `problems`."""
    columns = media_columns(catalogue, languages)
    faults: dict[tuple[str, str], str | None] = {}
    for item in catalogue.items:
        named = [
            (item.cells[column], kind) for column, kind in columns.items() if item.cells.get(column)
        ]
        for name, kind in named:
            if (name, kind) not in faults:
                faults[name, kind] = clip_fault(folder, name, kind)
        found = [faults[each] for each in named]
        if len({kind for _, kind in named}) > 1:
            found.append("An item has `audio` or `video`, not both. Empty one of them.")
        for fault in found:
            if fault:
                place = f"item {item.id}"
                problems.append(InputError(fault, file=folder / "items.csv", place=place))
    return (Path(MEDIA, name) for (name, _), fault in faults.items() if not fault)


def media_doubts(folder: Path, clips: list[Clip]) -> Iterator[InputError]:
    """Warn of files in a format that not every browser plays."""
    for kind in KINDS:
        of_kind = [clip for clip in clips if clip.format.kind == kind]
        rare = [clip.name for clip in of_kind if not clip.format.everywhere]
        if rare:
            cause = f"Older iPhones cannot play {len(rare)} {kind} file(s), such as `{rare[0]}`"
            yield InputError(f"{cause}. Save them as {SAFE_FORMAT[kind]}.", file=folder / MEDIA)
