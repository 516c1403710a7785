"""Show how far a long command has come, if someone is watching it in a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

StepType = TypeVar("StepType")


def with_progress(steps: Iterable[StepType], total: int, label: str) -> Iterator[StepType]:
    """Yield the steps, and draw a progress bar on standard error if that is a terminal.

    A log file or a pipe gets nothing, so that it holds only results, warnings and errors.
    """
    if not sys.stderr.isatty():
        yield from steps
        return

    from rich.console import Console
    from rich.progress import track

    yield from track(steps, label, total=total, console=Console(stderr=True))
