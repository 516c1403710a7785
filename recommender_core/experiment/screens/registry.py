"""Every screen, found by its `type`."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from typing import Any

from recommender_core.experiment import screens
from recommender_core.experiment.screens.contract import Screen


def _subclasses(base: type[Screen[Any]]) -> Iterator[type[Screen[Any]]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


@cache
def all_screens() -> list[type[Screen[Any]]]:
    for module in pkgutil.walk_packages(screens.__path__, f"{screens.__name__}."):
        importlib.import_module(module.name)
    return list(_subclasses(Screen))


@cache
def screen_types() -> dict[str, type[Screen[Any]]]:
    """Those that a step can name."""
    found = {screen.type: screen for screen in all_screens() if "type" in vars(screen)}
    return dict(sorted(found.items()))
