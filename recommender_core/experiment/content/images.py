"""Check and measure the images that a study's catalogue, texts and styles name."""

import warnings
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from PIL import ExifTags, Image

from recommender_core.errors import InputError, Objection
from recommender_core.files.catalogue import MAX_ITEMS, Catalogue
from recommender_core.files.file_names import as_saved

IMAGES = "images"
"""This folder of a study holds its images."""
IMAGE_TYPES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
MAX_IMAGE_BYTES = 5_000_000
MAX_PIXELS = 50_000_000
UNREADABLE = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)
"""Pillow raises one of these for a file that it cannot read."""
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_COVERS_MEASURED = 25
_TURNED_ON_ITS_SIDE = (5, 6, 7, 8)
"""A camera marks a photo with one of these orientations if its width and height are swapped."""


class ImageSize(NamedTuple):
    """An ImageSize gives an image's pixels as a browser shows it."""

    width: int
    height: int


def image_path(folder: Path, name: str) -> Path:
    """Return the file of an image, given the study's folder."""
    return as_saved(folder / IMAGES / name)


def image_fault(folder: Path, name: str) -> str | None:
    """Return why the study's images/ has no usable file of this name. The file is not opened."""
    path = image_path(folder, name)
    if Path(name).name != name or path.suffix.lower() not in IMAGE_TYPES:
        return f"`{name}` must be a plain file name that ends in {', '.join(IMAGE_TYPES)}."
    if not path.is_file():
        alike = [
            other.name for other in path.parent.glob("*") if other.name.lower() == name.lower()
        ]
        cure = f"Write `{alike[0]}`: case counts" if alike else f"Put it into {path.parent}"
        return f"The image `{name}` is missing. {cure}."
    if path.stat().st_size > MAX_IMAGE_BYTES:
        return f"The image `{name}` is over {MAX_IMAGE_BYTES:,} bytes. Make it smaller."
    return None


def image_problems(folder: Path, catalogue: Catalogue) -> Iterator[InputError]:
    """Yield an error for each item of the catalogue whose image has no usable file."""
    for item in catalogue.ids:
        name = catalogue.image(item)
        fault = image_fault(folder, name) if name else None
        if fault:
            yield InputError(fault, file=folder / "items.csv", place=f"item {item}")


def open_image(path: Path) -> Image.Image:
    """Read an image's header. Raise one of UNREADABLE unless every browser could show it."""
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        image = Image.open(path, formats=_FORMATS)
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise Image.DecompressionBombError
    return image


def unreadable_images(folder: Path, names: Collection[str]) -> Iterator[Objection]:
    """Object to each of these images that is damaged, or is no image at all."""
    for name in sorted(names):
        if not image_fault(folder, name):  # A missing file has an error of its own.
            path = image_path(folder, name)
            if message := _why_unreadable(path, path.stat().st_ctime_ns):
                yield Objection(message, file=folder / IMAGES / name)


@lru_cache(maxsize=2 * MAX_ITEMS)
def _why_unreadable(path: Path, changed_at: int) -> str | None:
    """Read the image to its end. That is slow, so the result is kept until the file changes."""
    try:
        with open_image(path) as image:
            if image.format == "PNG":
                image.verify()  # Its checksums tell as much as decoding would, in far less time.
            else:
                image.draft(None, (1, 1))  # A JPEG is then decoded at an eighth of its size.
                image.load()
    except Image.DecompressionBombError:
        return f"This image has over {MAX_PIXELS:,} pixels. Make it smaller."
    except UNREADABLE:
        cause = "It is damaged or cut off, or it is not what its name says"
        return f"This image cannot be read. {cause}. Save it again as JPEG or PNG."
    return None


def image_size(folder: Path, name: str) -> ImageSize | None:
    """Return the size of one of the study's images, or None if its header cannot be read."""
    try:
        with open_image(image_path(folder, name)) as image:
            # PNG's own method would decode the whole image to look for a mark behind it.
            orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
            width, height = image.size
    except UNREADABLE:
        return None
    is_turned = orientation in _TURNED_ON_ITS_SIDE
    return ImageSize(height, width) if is_turned else ImageSize(width, height)


def usual_shape(folder: Path, names: Collection[str]) -> float:
    """Return the median of width over height, from a sample that is spread over these images."""
    sample = sorted(names)[:: max(len(names) // _COVERS_MEASURED, 1)]
    sizes = filter(None, (image_size(folder, name) for name in sample))
    return median_low([size.width / size.height for size in sizes] or [1.0])
