"""Time the pages of 200 people with and without 20 others who fetch a 20 MB video.

This takes about 3 minutes.
"""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import fmean

import pandas as pd
import psutil

from benchmarks.crowd import Crowd, Person
from benchmarks.measuring import verdict
from recommender_core.files.project import create_project
from recommender_core.study import load_study
from tests.experiment.screens.examples import SAMPLES
from tests.support.server import Server

PEOPLE, VIEWERS = 200, 20
MEGABYTES = {"usual.mp4": 20, "large.mp4": 200}
BYTES_PER_SECOND = 25e6 / 8
"""Each viewer's connection has this speed."""
ROUND_SECONDS = 30


def _add_videos(study: Path) -> dict[str, str]:
    """Give the study a real video padded to each size, and return each file's address."""
    (study / "media").mkdir()
    for name, megabytes in MEGABYTES.items():
        size = megabytes * 10**6
        padding = size.to_bytes(4, "big") + b"free" + os.urandom(size - 8)
        (study / "media" / name).write_bytes((SAMPLES / "pattern.mp4").read_bytes() + padding)
    items = pd.read_csv(study / "items.csv", dtype=str)
    videos = ["large.mp4", *["usual.mp4"] * (len(items) - 1)]
    items.assign(video=videos).to_csv(study / "items.csv", index=False)
    clips = load_study(study).clips
    return {name: f"/study-media/{study.name}/{clip.public_name}" for name, clip in clips.items()}


def _view(port: int, path: str, stop: Event, _viewer: int) -> int:
    """Fetch the file again and again until told to stop, and return the bytes received."""
    started = time.monotonic()
    received = 0
    while not stop.is_set():
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", path, headers={"Range": "bytes=0-"})
        reply = connection.getresponse()
        while not stop.is_set():
            chunk = reply.read(2**18)
            if not chunk:
                break
            received += len(chunk)
            time.sleep(max(started + received / BYTES_PER_SECOND - time.monotonic(), 0))
        connection.close()
    return received


def _all_view(port: int, path: str, stop: Event) -> None:
    """Let all viewers fetch the file at once, and print how fast they received it."""
    started = time.monotonic()
    with ThreadPoolExecutor(VIEWERS) as pool:
        received = sum(pool.map(partial(_view, port, path, stop), range(VIEWERS)))
    print(f"  viewers received {received / 1e6 / (time.monotonic() - started):.0f} MB a second")


@contextmanager
def _viewers(port: int, path: str) -> Iterator[None]:
    """Run the viewers in a process of their own, so that they do not slow the timing of pages."""
    stop = multiprocessing.Event()
    process = multiprocessing.Process(target=_all_view, args=(port, path, stop))
    process.start()
    try:
        yield
    finally:
        stop.set()
        process.join()


def _p95(crowd: Crowd, label: str) -> float:
    """Run one round, and return the 95th percentile of the waits, or infinity after any error."""
    load = crowd.work(PEOPLE, ROUND_SECONDS)
    print(f"{label}: p95 {load.p95:.3f} s, {load.errors} errors in {load.steps}", flush=True)
    return float("inf") if load.errors else load.p95


def _megabytes_while_viewing(server: Server, path: str) -> float:
    """Return the most memory that the server holds during five seconds of viewing."""
    process = psutil.Process(server.process.pid)
    samples = []
    with _viewers(server.port, path):
        for _ in range(50):
            time.sleep(0.1)
            samples.append(process.memory_info().rss / 1e6)
    return max(samples)


def main() -> None:
    """Check that videos do not slow the pages much, and that a larger file needs no more memory."""
    with tempfile.TemporaryDirectory() as folder:
        create_project(Path(folder))
        paths = _add_videos(Path(folder, "studies", "courses"))
        with Server(Path(folder)) as server:
            server.open_session("courses", 400)
            newcomer = partial(Person, server.port, "/room/courses?PROLIFIC_PID={}".format)
            crowd = Crowd(newcomer, PEOPLE, fmean(newcomer().finish() for _ in range(4)))
            without, beside = [], []
            for _ in range(2):
                without.append(_p95(crowd, "Without video"))
                with _viewers(server.port, paths["usual.mp4"]):
                    beside.append(_p95(crowd, "With video"))
            usual, large = (_megabytes_while_viewing(server, paths[name]) for name in MEGABYTES)
    print(f"Web process: {usual:.0f} MB with a file of 20 MB, {large:.0f} MB with one of 200 MB")
    verdict("Page p95 with video, over that without", fmean(beside) / fmean(without), at_most=2)
    verdict("Memory with a file ten times as large, over that before", large / usual, at_most=1.1)


if __name__ == "__main__":
    main()
