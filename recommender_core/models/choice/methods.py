"""Define the de-biasing methods of Krause et al. (2025), and find a researcher's own.

A method takes a choice model, some users and its settings, and returns a matrix of scores, users by
items. The offline evaluation and the live study call the same functions. The fourth built-in
method, `parity`, is no such function, because it has its own factors and fold-in (`parity.py`).
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats
from recommender_core.models.choice.methods_file import METHODS_FILE, statements_for
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.choice.settings import PARITY, DebiasingSettings
from recommender_core.models.own_code import CodeFolder, RecommenderError, explaining_failures


@dataclass(frozen=True, eq=False)
class UserEmbeddings:
    """UserEmbeddings describes the users whom a method is to score, one per row."""

    base: Floats
    deconfounded: Floats
    sign: Floats
    """A user has 1 in the model's first group, -1 in its second, and 0 in neither."""


Method = Callable[[ChoiceModel, UserEmbeddings, DebiasingSettings], Floats]


def biased(model: ChoiceModel, users: UserEmbeddings, settings: DebiasingSettings) -> Floats:
    """Return the base model's scores, with no de-biasing (equation 6)."""
    return model.base.scores(users.base)


def projection(model: ChoiceModel, users: UserEmbeddings, settings: DebiasingSettings) -> Floats:
    """Remove the direction in which the groups' mean embeddings differ (equations 9 and 10)."""
    difference = model.group_means[0] - model.group_means[1]
    direction = difference / (np.linalg.norm(difference) or 1)
    return model.base.scores(users.base - np.outer(users.base @ direction, direction))


def subtraction(model: ChoiceModel, users: UserEmbeddings, settings: DebiasingSettings) -> Floats:
    """Subtract the mean embedding of each user's own group (equation 11)."""
    membership = np.stack([users.sign > 0, users.sign < 0], axis=1)
    return model.base.scores(users.base - membership @ model.group_means)


def deconfounding(model: ChoiceModel, users: UserEmbeddings, settings: DebiasingSettings) -> Floats:
    """Score by equation 13, with the term of the user's own group replaced by the centre's."""
    centre = model.mean_sign if settings.centre == "population" else 0.0
    factors = model.deconfounded
    return factors.scores(users.deconfounded) + centre * factors.group_effects


BUILT_IN_METHODS: dict[str, Method] = {
    "projection": projection,
    "subtraction": subtraction,
    "deconfounding": deconfounding,
}


def find_method(name: str, folder: Path) -> Method:
    """Return the built-in method of this name, or else the function in the study's methods.py.

    A failure of that file's code raises a RecommenderError, and a wrong name an InputError.
    """
    if name in BUILT_IN_METHODS:
        return BUILT_IN_METHODS[name]
    if name in ("biased", "popularity", "best_rated"):
        message = f"`{name}` names a baseline of the evaluation. Give your method another name."
        raise InputError(message, file=folder / "study.toml", place="debiasing.method")
    file = folder / METHODS_FILE
    method = None
    if file.is_file():
        # The study's fingerprint covers no other code in its folder, so none may be imported.
        module = CodeFolder(folder, allow_imports=False).load(file, statements_for(name, file))
        method = vars(module).get(name)
    if not callable(method):
        built_in = ", ".join([*BUILT_IN_METHODS, PARITY])
        message = f"Use one of {built_in}, or define `{name}` in {file}."
        raise InputError(message, file=folder / "study.toml", place="debiasing.method")
    return _with_checks(method, name, file)


def _with_checks(method: Method, name: str, file: Path) -> Method:
    """Wrap a researcher's method so that it can change no input, and its result is checked."""

    def checked(model: ChoiceModel, users: UserEmbeddings, settings: DebiasingSettings) -> Floats:
        # An update in place would change the other arm, and every later participant's scores.
        _make_arrays_read_only(model, model.base, model.deconfounded, users)
        for fit in model.parity.values():
            _make_arrays_read_only(*fit.factors)
        with explaining_failures(file):
            scores = np.asarray(method(model, users, settings), dtype=float)
        if scores.shape != (len(users.sign), len(model.items)) or not np.isfinite(scores).all():
            message = "A method must return finite scores, one row per user and column per item."
            raise RecommenderError(message, file=file, place=name)
        return scores

    return checked


def _make_arrays_read_only(*holders: object) -> None:
    for holder in holders:
        for value in vars(holder).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
