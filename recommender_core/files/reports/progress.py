"""Progress of a long command, on standard error."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Step = TypeVar("Step")


def with_progress(steps: Iterable[Step], total: int, label: str) -> Iterator[Step]:
    """A bar in a terminal; in a log, a line for each tenth."""
    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(steps, label, total=total, console=console)
        return
    for done, step in enumerate(steps, start=1):
        yield step
        if done * 10 // total > (done - 1) * 10 // total:
            console.out(f"{label}: {done} of {total}", highlight=False)
