"""De-biasing methods. Each gives scores, users by items, and serves evaluation and live study."""

import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recommender_core.errors import InputError
from recommender_core.models.choice.model import ChoiceModel, Floats
from recommender_core.models.choice.settings import DebiasingSettings


@dataclass(frozen=True, eq=False)
class Users:
    """The people to be served, one per row."""

    base: Floats
    """Embeddings under the base model."""
    deconfounded: Floats
    """Embeddings under the model with group terms."""
    sign: Floats
    """1 in the model's first group, -1 in its second, and 0 in neither."""


Method = Callable[[ChoiceModel, Users, DebiasingSettings], Floats]


def biased(model: ChoiceModel, users: Users, settings: DebiasingSettings) -> Floats:
    """Equation 6 of Krause et al. (2025)."""
    return model.base.scores(users.base)


def projection(model: ChoiceModel, users: Users, settings: DebiasingSettings) -> Floats:
    """Equations 9 and 10: remove the direction in which the groups' means differ."""
    difference = model.group_means[0] - model.group_means[1]
    direction = difference / (np.linalg.norm(difference) or 1)
    return model.base.scores(users.base - np.outer(users.base @ direction, direction))


def subtraction(model: ChoiceModel, users: Users, settings: DebiasingSettings) -> Floats:
    """Equation 11: subtract the own group's mean embedding."""
    membership = np.stack([users.sign > 0, users.sign < 0], axis=1)
    return model.base.scores(users.base - membership @ model.group_means)


def deconfounding(model: ChoiceModel, users: Users, settings: DebiasingSettings) -> Floats:
    """Equation 13 with the own group's term replaced by the centre's."""
    centre = model.mean_sign if settings.centre == "population" else 0.0
    factors = model.deconfounded
    return factors.scores(users.deconfounded) + centre * factors.group_effects


BUILT_IN: dict[str, Method] = {m.__name__: m for m in (projection, subtraction, deconfounding)}


def find_method(name: str, folder: Path) -> Method:
    """A built-in method, or the function of that name in the study's methods.py."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name in ("biased", "popularity", "best_rated"):
        message = f"`{name}` names a baseline of the evaluation. Give your method another name."
        raise InputError(message, file=folder / "study.toml", place="debiasing.method")
    path = folder / "methods.py"
    try:
        method = runpy.run_path(str(path)).get(name) if path.is_file() else None
    except Exception as error:  # A researcher's code may raise anything.
        raise InputError(f"This code fails to load: {error!r}. Correct it.", file=path) from None
    if not callable(method):
        message = f"Use one of {', '.join(BUILT_IN)}, or define `{name}` in {path}."
        raise InputError(message, file=folder / "study.toml", place="debiasing.method")
    return _checked(method, name, path)


def _checked(method: Method, name: str, path: Path) -> Method:
    def checked(model: ChoiceModel, users: Users, settings: DebiasingSettings) -> Floats:
        # An update in place would change the other arm, and every later participant's scores.
        for holder in (model, model.base, model.deconfounded, users):
            for value in vars(holder).values():
                if isinstance(value, np.ndarray):
                    value.flags.writeable = False
        try:
            scores = np.asarray(method(model, users, settings), dtype=float)
        except Exception as error:
            raise InputError(f"This fails: {error!r}. Correct it.", file=path, place=name) from None
        if scores.shape != (len(users.sign), len(model.items)) or not np.isfinite(scores).all():
            message = "A method must return finite scores, one row per user and column per item."
            raise InputError(message, file=path, place=name)
        return scores

    return checked
