"""Shrink each large cover when it is first asked for, and keep the result for as long as we run."""

import asyncio
import hashlib
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from recommender_core.experiment.content.small_images import ImageLimits, shrunk

# One image at a time leaves the other cores to the pages, and bounds the memory that photos take.
_WORKER = ThreadPoolExecutor(max_workers=1)


async def shrunk_file(image: Path, limits: ImageLimits) -> Path:
    """Return a file that holds this image within the limits. It may be the image's own file."""
    status = image.stat()
    if status.st_size <= limits.bytes:
        return image
    version = repr((image.absolute(), status.st_size, status.st_ctime_ns, limits))
    copy = Path(_folder().name, f"{hashlib.sha256(version.encode()).hexdigest()}.jpg")
    if not copy.exists():
        await asyncio.wrap_future(_WORKER.submit(_write_copy, image, limits, copy))
    return copy if copy.exists() else image


def _write_copy(image: Path, limits: ImageLimits, copy: Path) -> None:
    if copy.exists():  # Another request for it was ahead in the queue.
        return
    if content := shrunk(image, limits):
        copy.parent.mkdir(exist_ok=True)  # Some systems clear out old temporary folders.
        draft = copy.with_suffix(".part")  # No request may be sent half a file.
        draft.write_bytes(content)
        draft.replace(copy)


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="recstudy-covers-")
