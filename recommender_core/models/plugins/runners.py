"""Decide who makes the calls to plug-ins. The code that needs a result does not have to know."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from recommender_core.models.plugins.calls import CallOutcome, PluginCall
from recommender_core.models.plugins.functions import LoadedFunction, PluginFunction


class PluginRunner(ABC):
    """A PluginRunner gets the results of calls to plug-ins."""

    @abstractmethod
    def load(self, function: PluginFunction) -> None:
        """Get the function ready as it is on disk now. Raise an InputError if it is faulty."""

    @abstractmethod
    def results(self, calls: Sequence[PluginCall]) -> list[bytes]:
        """Return the results of calls to one function. Raise a RecommenderError if any fails."""


class DirectRunner(PluginRunner):
    """A DirectRunner makes each call when it is asked to, and waits for the outcome."""

    @abstractmethod
    def make(self, call: PluginCall) -> CallOutcome:
        """Make one call. Raise a RecommenderError if it fails."""

    def results(self, calls: Sequence[PluginCall]) -> list[bytes]:
        return [self.make(call).result for call in calls]


class InThisProcess(DirectRunner):
    """This runner calls a plug-in like any other function, so it has no time limit."""

    def __init__(self) -> None:
        self._loaded: dict[PluginFunction, LoadedFunction] = {}

    def load(self, function: PluginFunction) -> None:
        self._loaded[function] = function.load()

    def make(self, call: PluginCall) -> CallOutcome:
        if call.function not in self._loaded:
            self.load(call.function)
        return call.make(self._loaded[call.function])


IN_THIS_PROCESS = InThisProcess()
_in_force: ContextVar[PluginRunner] = ContextVar("plugin_runner", default=IN_THIS_PROCESS)


def current_runner() -> PluginRunner:
    return _in_force.get()


@contextmanager
def plugins_run_by(runner: PluginRunner) -> Iterator[None]:
    """Put a runner in force within the block, for this thread or task alone."""
    token = _in_force.set(runner)
    try:
        yield
    finally:
        _in_force.reset(token)
