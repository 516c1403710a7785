"""Serving the sound, video and images that pages show, and nothing else of a study's folder.

It comes before all of oTree's middleware, which would hold the one lock and read the whole file
into memory.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from recommender_core.experiment.content.media import MEDIA, Clip
from recommender_core.files.file_names import as_saved
from study_pages.images import image_response
from study_pages.request_body import Middleware
from study_pages.responses import MEDIA_PATH
from study_pages.versions import versions_in_use

_CHUNK_BYTES = 256 * 1024
_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})", re.ASCII)


def with_media_first(call: Middleware) -> Middleware:
    async def routed(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(f"/{MEDIA_PATH}/"):
            return await call(middleware, scope, receive, send)
        return await _response(scope)(scope, receive, send)

    return routed


def _find_clip(name: str, public_name: str) -> tuple[Path, Clip] | None:
    for study in versions_in_use(name):
        clip = study.public_clips.get(public_name)
        if clip and os.access(file := as_saved(study.folder / MEDIA / clip.name), os.R_OK):
            return file, clip
    return None


def _response(scope: Scope) -> Response:
    if scope["method"] not in ("GET", "HEAD"):
        return PlainTextResponse("Method Not Allowed", 405, {"Allow": "GET, HEAD"})
    name, _, public_name = scope["path"].removeprefix(f"/{MEDIA_PATH}/").partition("/")
    if found := _find_clip(name, public_name):
        return _clip_response(*found, scope)
    return image_response(name, public_name, scope) or PlainTextResponse("Not Found", 404)


def _clip_response(file: Path, clip: Clip, scope: Scope) -> Response:
    size = file.stat().st_size
    wanted = _wanted(Headers(scope=scope).get("range", ""), size)
    if wanted is not None and not wanted:
        return PlainTextResponse("Range Not Satisfiable", 416, {"Content-Range": f"bytes */{size}"})
    part = wanted or range(size)
    headers = {
        "Accept-Ranges": "bytes",
        "Content-Length": str(len(part)),
        # The address is a hash of the content.
        "Cache-Control": "private, max-age=86400, immutable",
        "ETag": f'"{clip.digest}"',
        "X-Content-Type-Options": "nosniff",
    }
    if wanted:
        headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{size}"
    chunks = _chunks(file, part) if scope["method"] == "GET" else iter(())
    return StreamingResponse(chunks, 206 if wanted else 200, headers, clip.format.content_type)


def _wanted(header: str, size: int) -> range | None:
    """None stands for the whole file, which HTTP allows for any range that is not understood."""
    found = _RANGE.fullmatch(header.strip())
    first, last = found.groups() if found else ("", "")
    if not first:
        return range(max(size - int(last), 0), size) if last else None
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def _chunks(file: Path, part: range) -> Iterator[bytes]:
    """Each is read once the connection has taken the one before it."""
    for start in part[::_CHUNK_BYTES]:
        # Opened anew, so that a visitor who stalls or leaves holds no file open.
        with file.open("rb") as opened:
            opened.seek(start)
            chunk = opened.read(min(_CHUNK_BYTES, part.stop - start))
        yield chunk
