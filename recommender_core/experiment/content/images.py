"""Check the images that a study's catalogue and texts name."""

from collections.abc import Collection, Iterator
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.file_names import as_saved

IMAGE_TYPES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
MAX_IMAGE_BYTES = 5_000_000


def image_fault(folder: Path, name: str) -> str | None:
    """Return why an image in the study's images/ cannot be shown, or None if it can."""
    path = as_saved(folder / "images" / name)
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


def image_faults(folder: Path, names: Collection[str]) -> list[str]:
    """Return a message for each of these images that cannot be shown."""
    faults = (image_fault(folder, name) for name in sorted(names))
    return [fault for fault in faults if fault]


def usable_images(folder: Path, names: Collection[str]) -> list[Path]:
    """Return the path, within the study's folder, of each of these images that can be shown."""
    return [Path("images", name) for name in sorted(names) if not image_fault(folder, name)]


def image_problems(folder: Path, catalogue: Catalogue) -> Iterator[InputError]:
    """Yield an error for each item of the catalogue whose image cannot be shown."""
    for item in catalogue.ids:
        name = catalogue.image(item)
        fault = image_fault(folder, name) if name else None
        if fault:
            yield InputError(fault, file=folder / "items.csv", place=f"item {item}")
