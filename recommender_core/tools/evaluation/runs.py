"""Keep the command line's present calls working until it calls `evaluate.py` itself."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from recommender_core.tools.evaluation.evaluate import evaluate_on_choices, evaluate_study


class _Deferred:
    def __init__(self, function: Callable[..., list[str]], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments
        self.report = SimpleNamespace(warnings=[])

    def write(self, out: Path) -> list[str]:
        *self.lines, wrote = self._function(out, *self._arguments)
        return [Path(path).name for path in wrote[len("Wrote ") : -1].split(", ")]


def on_choices(*arguments: Any) -> _Deferred:
    return _Deferred(evaluate_on_choices, *arguments)


def on_study(*arguments: Any) -> _Deferred:
    return _Deferred(evaluate_study, *arguments)
