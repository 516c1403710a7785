"""Shrink a cover or a badge to what a card needs, so that a page of many items loads on a phone."""

import io
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageOps

from recommender_core.experiment.content.images import UNREADABLE, open_image


class ImageLimits(NamedTuple):
    """ImageLimits say how large an image may be when it is sent."""

    pixels: int
    """Its longer side may have so many pixels, which is enough for a screen of double density."""
    bytes: int


LIMITS = {"small": ImageLimits(540, 50_000), "large": ImageLimits(1120, 150_000)}
"""A page asks for `small/NAME` or `large/NAME`. Thirty small ones take 1.5 MB at most."""
_JPEG_QUALITIES = (85, 75, 60, 45, 30, 15)


def shrunk(path: Path, limits: ImageLimits) -> bytes | None:
    """Return the image as a JPEG within the limits, or None if the file should be sent as it is.

    That is so if it has few enough bytes already, or cannot be read, which `check` reports.
    """
    if path.stat().st_size <= limits.bytes:
        return None
    try:
        with open_image(path) as original:
            image = _scaled_down(original, limits.pixels)
            colours = original.info.get("icc_profile") if original.mode.startswith("RGB") else None
    except UNREADABLE:
        return None
    for quality in _JPEG_QUALITIES:
        file = io.BytesIO()
        image.save(file, "JPEG", quality=quality, optimize=True, icc_profile=colours)
        if file.tell() <= limits.bytes:
            break
    return file.getvalue()


def _scaled_down(image: Image.Image, pixels: int) -> Image.Image:
    """Return the image upright, scaled, and on white where it was transparent."""
    image.draft(None, (pixels, pixels))  # A JPEG is then decoded at a fraction of its size.
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would turn 16 bits of grey into plain white.
        image = image.point(lambda grey: grey / 256)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((pixels, pixels))
    on_white = Image.new("RGB", image.size, "white")
    on_white.paste(image, mask=image if image.mode == "RGBA" else None)
    return on_white
