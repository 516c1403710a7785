"""The images that the catalogue and the texts name."""

from collections.abc import Iterator
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.file_names import as_saved

IMAGE_TYPES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
MAX_IMAGE_BYTES = 5_000_000


def image_fault(folder: Path, name: str) -> str | None:
    path = as_saved(folder / "images" / name)
    if Path(name).name != name or path.suffix.lower() not in IMAGE_TYPES:
        return f"`{name}` must be a plain file name that ends in {', '.join(IMAGE_TYPES)}."
    if not path.is_file():
        alike = [p.name for p in path.parent.glob("*") if p.name.lower() == name.lower()]
        cure = f"Write `{alike[0]}`: case counts" if alike else f"Put it into {path.parent}"
        return f"The image `{name}` is missing. {cure}."
    if path.stat().st_size > MAX_IMAGE_BYTES:
        return f"The image `{name}` is over {MAX_IMAGE_BYTES:,} bytes. Make it smaller."
    return None


def image_problems(folder: Path, catalogue: Catalogue) -> Iterator[InputError]:
    for item in catalogue.ids:
        fault = catalogue.image(item) and image_fault(folder, catalogue.image(item))
        if fault:
            yield InputError(fault, file=folder / "items.csv", place=f"item {item}")
