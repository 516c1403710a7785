"""Find every type of step: its screen, its settings and its default texts.

Nothing has to be registered. Any subclass of `Screen` in the package `screens` is found.
"""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from typing import Any

from recommender_core.experiment import screens
from recommender_core.experiment.content.common_texts import COMMON_TEXTS, MEDIA_TEXTS
from recommender_core.experiment.content.texts import Defaults, Texts, defaults_in
from recommender_core.experiment.screens.parts.actions import ACTION_TEXTS
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.steps import StepSettings


@cache
def all_screens() -> list[type[Screen[Any]]]:
    """Return every subclass of Screen, with the shared bases and the last page."""
    for module in pkgutil.walk_packages(screens.__path__, f"{screens.__name__}."):
        importlib.import_module(module.name)
    return list(_subclasses(Screen))


def _subclasses(base: type[Screen[Any]]) -> Iterator[type[Screen[Any]]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


@cache
def screen_types() -> dict[str, type[Screen[Any]]]:
    """Return the screen for each `type` that a step can have."""
    found = {screen.type: screen for screen in all_screens() if "type" in vars(screen)}
    return dict(sorted(found.items()))


@cache
def settings_types() -> dict[str, type[StepSettings]]:
    """Return the class of settings for each `type` that a step can have."""
    return {name: screen.settings_model for name, screen in screen_types().items()}


@cache
def built_in_texts() -> Defaults:
    """Return the default texts of all pages, by key and language."""
    texts = COMMON_TEXTS | MEDIA_TEXTS | ACTION_TEXTS
    for screen in all_screens():
        texts |= screen.defaults
    return texts


def default_texts(language: str) -> Texts:
    """Return the built-in texts alone, for a page whose study cannot be read."""
    return Texts(language, {}, defaults_in(language, built_in_texts()))
