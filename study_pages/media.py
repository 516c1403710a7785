"""Serve the images, sound, video and fonts that pages load, and nothing else of a study's folder.

A file's own name could tell a participant their condition, so each file has a hashed *public name*.
These requests are answered before any of oTree's middleware, which would hold the one lock and read
the whole file into memory.
"""

import hmac
import os
import re
from collections.abc import Awaitable, Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from otree import settings
from otree.common2 import static_files_app
from otree.database import dbq
from otree.models import Session
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from recommender_core.experiment.content.images import image_path
from recommender_core.experiment.content.media import CAPTIONS_TYPE, MEDIA, Clip
from recommender_core.experiment.content.small_images import LIMITS
from recommender_core.experiment.content.styles import FONT_TYPES, FONTS
from recommender_core.files.file_names import as_saved
from recommender_core.migrations import server_data
from recommender_core.study import Study
from study_pages.middleware import Middleware
from study_pages.shrunk_files import shrunk_file
from study_pages.versions.choosing import versions_in_use

_PATH_PREFIX = "/study-media/"
_CHUNK_BYTES = 256 * 1024
_RANGE_HEADER = re.compile(r"bytes=(\d{0,18})-(\d{0,18})", re.ASCII)

StaticLookup = Callable[[str], Awaitable[tuple[str, os.stat_result | None]]]


def image_address(study_name: str, file: str) -> str:
    """Return the address of an image, of captions or of a font, named as `Renderer` names them."""
    folder, slash, name = file.rpartition("/")
    return f"{_PATH_PREFIX}{study_name}/{folder}{slash}{_public_image_name(study_name, name)}"


def clip_address(study_name: str, public_name: str) -> str:
    """Return the address at which a page finds the sound or video with this public name."""
    return f"{_PATH_PREFIX}{study_name}/{public_name}"


def with_media_first(call: Middleware) -> Middleware:
    """Wrap oTree's middleware, so that a request for media never reaches it."""

    async def route(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(_PATH_PREFIX):
            response = await _media_response(scope)
            await response(scope, receive, send)
        else:
            await call(middleware, scope, receive, send)

    return route


async def _media_response(scope: Scope) -> Response:
    """Return the file that the request asks for, from any version that is in use."""
    if scope["method"] not in ("GET", "HEAD"):
        return PlainTextResponse("Method Not Allowed", 405, {"Allow": "GET, HEAD"})
    study_name, _, public_name = scope["path"].removeprefix(_PATH_PREFIX).partition("/")
    for study in versions_in_use(study_name):
        if clip := study.public_clips.get(public_name):
            clip_file = as_saved(study.folder / MEDIA / clip.name)
            if os.access(clip_file, os.R_OK):
                return _clip_response(clip_file, clip, scope)
        if file := await _other_file(study, public_name):
            return static_files_app.file_response(file, file.stat(), scope)
    return PlainTextResponse("Not Found", 404)


# Images, captions and fonts


async def _other_file(study: Study, public_name: str) -> Path | None:
    """Return the file that answers an address made by `image_address`, if the study shows it."""
    folder, _, hashed = public_name.rpartition("/")
    name = _files_by_public_name(study).get(hashed, "")
    if folder in (MEDIA, FONTS) and Path(folder, name) in study.files:
        file = as_saved(study.folder / folder / name)
        return file if file.is_file() else None
    image = _image_file(study, name)
    if image and folder in LIMITS:
        return await shrunk_file(image, LIMITS[folder])
    return None if folder else image


def _public_image_name(study_name: str, image: str) -> str:
    # The server's secret goes into it, because a plain hash could be matched to a guessed name.
    message = f"image {study_name}/{image}".encode()
    signature = hmac.new(settings.SECRET_KEY.encode(), message, "sha256")
    return signature.hexdigest()[:32] + Path(image).suffix.lower()


@lru_cache(maxsize=32)
def _files_by_public_name(study: Study) -> dict[str, str]:
    others = [path for path in study.files if path.suffix.lower() in (CAPTIONS_TYPE, *FONT_TYPES)]
    names = [*study.images, *(path.name for path in others)]
    return {_public_image_name(study.name, name): name for name in names}


def _image_file(study: Study, image: str) -> Path | None:
    """Return the image's file, or None unless it exists and some page of the study shows it."""
    if image not in study.images:
        return None
    file = image_path(study.folder, image)
    return file if file.is_file() else None


def with_images_by_name(look_up_static: StaticLookup) -> StaticLookup:
    """Wrap oTree's lookup of static files, so that it finds an image by name where a page needs it.

    `migrations` knows which sessions have such pages. In any other study nothing answers to an
    image's own name, so that trying names tells nobody their condition.
    """

    async def look_up(path: str) -> tuple[str, os.stat_result | None]:
        if named := server_data.image_named_in(path):
            study_name, image = named
            if file := _image_by_name(study_name, image):
                return str(file), file.stat()
        return await look_up_static(path)

    return look_up


def _image_by_name(study_name: str, image: str) -> Path | None:
    """Return the image's file, if a session of the study may ask for it by its own name."""
    sessions = [session for session in dbq(Session) if session.config["name"] == study_name]
    if any(server_data.may_ask_for_images_by_name(session._vars) for session in sessions):
        for study in versions_in_use(study_name):
            if file := _image_file(study, image):
                return file
    return None


# Sound and video


def _clip_response(file: Path, clip: Clip, scope: Scope) -> Response:
    """Stream a clip, or the part of it that the Range header asks for, as players do to seek."""
    size = file.stat().st_size
    headers = {
        "Accept-Ranges": "bytes",
        # The address is a hash of the content, so what it serves never changes.
        "Cache-Control": "private, max-age=86400, immutable",
        "ETag": f'"{clip.digest}"',
        "X-Content-Type-Options": "nosniff",
    }
    part = _requested_bytes(Headers(scope=scope).get("range", ""), size)
    if part is None:
        status = 200
        part = range(size)
    elif len(part) == 0:
        return PlainTextResponse("Range Not Satisfiable", 416, {"Content-Range": f"bytes */{size}"})
    else:
        status = 206
        headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{size}"
    headers["Content-Length"] = str(len(part))
    chunks = _read_in_chunks(file, part) if scope["method"] == "GET" else iter(())
    return StreamingResponse(chunks, status, headers, clip.format.content_type)


def _requested_bytes(header: str, size: int) -> range | None:
    """Return the positions that a Range header asks for, in a file of `size` bytes.

    None stands for the whole file, which HTTP allows for any range that is not understood.
    """
    match = _RANGE_HEADER.fullmatch(header.strip())
    if match is None:
        return None
    first, last = match.groups()
    if first and last:  # bytes=100-199
        if int(last) < int(first):
            return None
        return range(int(first), min(int(last) + 1, size))
    if first:  # bytes=100- asks for everything from there on.
        return range(int(first), size)
    if last:  # bytes=-100 asks for the last 100 bytes.
        return range(max(size - int(last), 0), size)
    return None


def _read_in_chunks(file: Path, part: range) -> Iterator[bytes]:
    """Yield a part of the file. Each chunk is read once the connection has taken the one before."""
    for start in part[::_CHUNK_BYTES]:
        # The file is opened anew, so that a visitor who stalls or leaves holds no file open.
        with file.open("rb") as opened:
            opened.seek(start)
            chunk = opened.read(min(_CHUNK_BYTES, part.stop - start))
        yield chunk
