"""Find out whether browsers can play a file, and how long it is. Only its headers are read."""

import io
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tinytag import TinyTag, TinyTagException

AUDIO = "audio"
VIDEO = "video"
KINDS = (AUDIO, VIDEO)


class Format(NamedTuple):
    """A Format says what a file with a certain ending holds."""

    kind: str
    content_type: str
    everywhere: bool = True
    """Whether every browser that the manual lists can play it."""


FORMATS = {
    ".mp3": Format(AUDIO, "audio/mpeg"),
    ".m4a": Format(AUDIO, "audio/mp4"),
    ".wav": Format(AUDIO, "audio/wav"),
    ".flac": Format(AUDIO, "audio/flac"),
    ".ogg": Format(AUDIO, "audio/ogg", everywhere=False),
    ".opus": Format(AUDIO, "audio/ogg", everywhere=False),
    ".mp4": Format(VIDEO, "video/mp4"),
    ".webm": Format(VIDEO, "video/webm", everywhere=False),
}
SAFE_FORMAT = {AUDIO: "MP3", VIDEO: "MP4 with H.264 (yuv420p) and AAC"}
_WAV_CODECS = ("1", "3", "FFFE")  # Integers, floats, or either with an extended header.
_UNKNOWN_WAV_SIZE = 0x7FFF0000
"""A program that streams a WAV cannot know its size, and states 2 GB or more. Browsers play it."""
_H264_PROFILES = (66, 77, 88, 100)  # Baseline to High: 8 bits and 4:2:0.
_PATH_TO_CODECS = (b"moov", b"trak", b"mdia", b"minf", b"stbl")
_MP3_START = re.compile(rb"ID3|\x00*\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")  # A tag, or a frame.
_HEADER_BYTES = 65_536


class Unplayable(ValueError):
    """Unplayable is raised with the reason why browsers could not play a file."""


def seconds_of(path: Path) -> float:
    """Return the length of a file of sound or video, or raise Unplayable."""
    suffix = path.suffix.lower()
    try:
        with path.open("rb") as file:
            if suffix in (".mp4", ".m4a"):
                _check_mp4(file, FORMATS[suffix].kind)
            if suffix == ".mp3" and not _MP3_START.match(file.read(_HEADER_BYTES)):
                raise Unplayable("it is no MP3 file, whatever its name says")
            if suffix == ".wav" and file.read(4) in (b"RF64", b"BW64"):
                raise Unplayable("it is in the format RF64, which not every browser reads")
            seconds = _webm_seconds(file) if suffix == ".webm" else _tagged_seconds(path)
    except (TinyTagException, struct.error, IndexError):
        raise Unplayable("it is damaged") from None
    if not 0.05 < seconds < 86_400:
        raise Unplayable("it is empty, or does not say how long it is")
    return seconds


def _tagged_seconds(path: Path) -> float:
    """Return the length that TinyTag reads, and check that the file is what its name says."""
    tag = TinyTag.get(path, tags=False)
    found, _, codec = (tag.mime_type or "").partition("; codecs=")
    if found != FORMATS[path.suffix.lower()].content_type.replace(VIDEO, AUDIO):
        raise Unplayable(f"it is no {path.suffix} file, whatever its name says")
    if found == "audio/wav" and codec.strip('"') not in _WAV_CODECS:
        raise Unplayable("its sound is compressed in a way that browsers do not read")
    bytes_per_second = (tag.bitrate or 0) * 1000 / 8
    if found == "audio/wav":
        stated, present = _wav_sound_bytes(path)
        if stated >= _UNKNOWN_WAV_SIZE and bytes_per_second:
            return present / bytes_per_second
        if stated == 0 and present > 0.05 * bytes_per_second:
            raise Unplayable("its header says that it holds no sound, as after a broken-off export")
    promised = (tag.duration or 0) * bytes_per_second
    if found in ("audio/wav", "audio/mpeg") and promised > 1.1 * tag.filesize:
        raise Unplayable("it is cut short")
    return tag.duration or 0


def _wav_sound_bytes(path: Path) -> tuple[int, int]:
    """Return how many bytes of sound the header states, and how many bytes follow it."""
    with path.open("rb") as file:
        file.seek(12)
        while True:  # A WAV file is a row of chunks. Without one named data, unpacking fails.
            name, size = struct.unpack("<4sI", file.read(8))
            if name == b"data":
                return size, path.stat().st_size - file.tell()
            file.seek(size + size % 2, io.SEEK_CUR)


def _check_mp4(file: BinaryIO, kind: str) -> None:
    """Check that an MP4 file's sound and picture are coded as every browser needs them."""
    if file.read(8)[4:] != b"ftyp":
        raise Unplayable("it is no MP4 file, whatever its name says")
    tracks = list(_tracks(file, 0, file.seek(0, io.SEEK_END), _PATH_TO_CODECS))
    codecs = {track[12:16] for track in tracks}
    foreign = codecs & {b"alac", b"ac-3", b"ec-3", b"enca", b"drms"}
    if foreign:
        raise Unplayable(f"its sound is coded as {min(foreign).decode()}")
    if kind == AUDIO and b"mp4a" not in codecs:
        raise Unplayable("it has no AAC sound")
    profiles = [track.partition(b"avcC")[2][1] for track in tracks if b"avcC" in track]
    if kind == VIDEO and not profiles:
        raise Unplayable("it has no H.264 picture")
    if kind == VIDEO and profiles[0] not in _H264_PROFILES:
        raise Unplayable("its colours are coded in a way that phones do not read")


def _tracks(file: BinaryIO, start: int, end: int, path: tuple[bytes, ...]) -> Iterator[bytes]:
    """Yield the description of each track between two positions in an MP4 file.

    Such a file is nested boxes, each with its size and name. `path` names the boxes to open.
    """
    while start + 8 <= end:
        file.seek(start)
        size, name = struct.unpack(">I4s", file.read(8))
        if size == 1:  # The real size follows, in eight bytes.
            size = struct.unpack(">Q", file.read(8))[0]
        elif size == 0:  # The box runs to the end.
            size = end - start
        if size < 8 or start + size > end:
            raise Unplayable("it is cut short")
        if path and name == path[0]:
            yield from _tracks(file, file.tell(), start + size, path[1:])
        elif not path and name == b"stsd":
            yield file.read(min(size, _HEADER_BYTES))
        start += size


def _webm_seconds(file: BinaryIO) -> float:
    """Return the length that a WebM file's header states, or 0, and check that it has a picture."""
    header = file.read(_HEADER_BYTES)
    if not header.startswith(b"\x1a\x45\xdf\xa3") or b"webm" not in header[:64]:
        raise Unplayable("it is no WebM file, whatever its name says")
    if not any(codec in header for codec in (b"V_VP8", b"V_VP9", b"V_AV1")):
        raise Unplayable("it has no picture")
    # The element Duration holds milliseconds, as a float of eight bytes or of four.
    for element, number in ((b"\x44\x89\x88", ">d"), (b"\x44\x89\x84", ">f")):
        if element in header[:1024]:
            return struct.unpack_from(number, header.partition(element)[2])[0] / 1000
    return 0
