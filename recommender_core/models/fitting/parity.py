"""Train the de-biasing method `parity`, and say what it needs for that.

A penalty on the training users' own scores could be met by moving their embeddings, which would do
nothing for a participant. So the training users stand in for participants: each is folded in from
as many choices as the study asks for. This module draws those stand-ins from any kind of data, and
`parity_torch.py` fits the items to them.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.extras import how_to_install
from recommender_core.files.training_data.choices import Choices
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.models.choice.methods_file import METHODS_FILE
from recommender_core.models.choice.model import ChoiceModel, Factors, ParityFactors, ParityFit
from recommender_core.models.choice.parity import penalty_digest, penalty_name
from recommender_core.models.choice.settings import ParitySettings
from recommender_core.models.fitting.feedback import Feedback, SimulatedPicks
from recommender_core.models.fitting.hold_out import known_choices
from recommender_core.models.fitting.inputs import ChoiceData, ChoiceModelNeeds
from recommender_core.models.own_code import CodeFolder, RecommenderError

NEEDS_TORCH = f"Training the method `parity` needs {how_to_install('torch', 'train')}"
_TURNS_PER_USER = 2
"""A user stands in so many times, with other sets each time, which evens out the luck of a draw."""
_MAX_PER_GROUP = 1000
"""More stand-ins would hardly change a group's mean scores."""


@dataclass(frozen=True, eq=False)
class StandIns:
    """StandIns holds made-up participants, each of whom has a few of a training user's choices."""

    choices: Choices
    """Its users are the stand-ins."""
    sign: Floats
    """Each stand-in's group is 1, -1, or 0 for neither."""
    weight: Floats
    """The weights add up to 1, and give each group the share that it has in the training data."""
    users_per_group: tuple[int, int]
    """So many different users of each group stand in."""


def has_torch() -> bool:
    """Tell whether torch can be imported, which takes seconds the first time."""
    try:
        importlib.import_module("torch")
    except (ImportError, OSError):  # Windows raises OSError for a missing library of torch's.
        return False
    return True


def check_trainable(needs: ChoiceModelNeeds) -> None:
    """Raise an InputError if `parity` is needed, and torch or an own penalty cannot be loaded."""
    if needs.parity and not has_torch():
        raise InputError(NEEDS_TORCH)
    for settings in needs.parity:
        _load_penalty(settings, needs.folder)


def stand_ins_from_choices(data: ChoiceData, needs: ChoiceModelNeeds, seed: int) -> StandIns:
    """Give each stand-in a random sample of a user's choices in the elicitation pool."""
    choices = data.choices
    known = known_choices(choices, needs.catalogue.pool(ELICITATION))
    if known.by_pool:
        choices = choices.subset(known.is_known)
    by_user = np.argsort(choices.user, kind="stable")
    starts = np.searchsorted(choices.user[by_user], np.arange(len(choices.users) + 1))
    rng = np.random.default_rng(seed)

    def picks_of(user: int) -> SimulatedPicks | None:
        rows = rng.permutation(by_user[starts[user] : starts[user + 1]])[: needs.sets]
        return SimulatedPicks(choices.options[rows], choices.chosen[rows]) if len(rows) else None

    assert data.groups is not None
    turns = _TURNS_PER_USER if np.diff(starts).max() > needs.sets else 1
    return _draw(np.unique(data.choices.user), turns, data.groups, picks_of, needs, rng)


def stand_ins_from_feedback(
    feedback: Feedback, groups: UserGroups, base: Factors, needs: ChoiceModelNeeds, seed: int
) -> StandIns:
    """Give each stand-in the picks that a user's ratings or clicks imply for the study's sets."""
    rng = np.random.default_rng(seed)

    def picks_of(user: int) -> SimulatedPicks | None:
        return feedback.simulate_picks(user, needs, base, rng)

    return _draw(np.arange(len(groups.sign)), _TURNS_PER_USER, groups, picks_of, needs, rng)


def _draw(
    users: Rows,
    turns: int,
    groups: UserGroups,
    picks_of: Callable[[int], SimulatedPicks | None],
    needs: ChoiceModelNeeds,
    rng: np.random.Generator,
) -> StandIns:
    """Draw stand-ins from each group of these users. `picks_of` is None if too little is known."""
    picks: list[SimulatedPicks] = []
    signs, weights, user_counts = [], [], []
    for sign, label in zip((1, -1, 0), (*groups.labels, None), strict=True):
        members = users[groups.sign[users] == sign]
        drawn = []
        for user in np.tile(rng.permutation(members), turns).tolist():
            if (theirs := picks_of(user)) is not None:
                picks.append(theirs)
                drawn.append(user)
            if len(drawn) == _MAX_PER_GROUP:
                break
        if label and not drawn:
            raise InputError(
                f"Too little is known of each {label} user to tell how they would answer the "
                "study's choice sets, which `parity` learns from. Use data with more items of the "
                "elicitation pool per user, or the method deconfounding."
            )
        signs += [float(sign)] * len(drawn)
        weights += [len(members) / len(drawn) for _ in drawn]
        user_counts.append(len(set(drawn)))
    choices = Choices(
        users=tuple(map(str, range(len(picks)))),
        items=needs.items,
        user=np.repeat(np.arange(len(picks)), [len(each.chosen) for each in picks]),
        options=np.concatenate([each.options for each in picks]),
        chosen=np.concatenate([each.chosen for each in picks]),
    )
    shares = np.array(weights) / sum(weights)
    return StandIns(choices, np.array(signs), shares, (user_counts[0], user_counts[1]))


def with_parity(model: ChoiceModel, stand_ins: StandIns, needs: ChoiceModelNeeds) -> ChoiceModel:
    """Return the model with a fit for each of the settings in `needs.parity`."""
    pool = tuple(needs.items[row] for row in needs.recommendation)
    fits = {}
    for settings in needs.parity:
        factors = fit_parity(model.base, stand_ins, needs.recommendation, settings, needs.folder)
        fits[settings] = ParityFit(
            factors, pool, needs.sets, penalty_digest(settings, needs.folder)
        )
    return replace(model, parity=fits)


def fit_parity(
    base: Factors, stand_ins: StandIns, pool: Rows, settings: ParitySettings, folder: Path
) -> ParityFactors:
    """Return the base model, fine-tuned for parity on the items in the rows `pool`."""
    # torch takes seconds to import, and a study without `parity` must train without it.
    from recommender_core.models.fitting import parity_torch

    start = replace(base, fold_in_penalty=settings.fold_in_penalty or base.fold_in_penalty)
    penalty: parity_torch.Penalty = parity_torch.non_parity
    if own := _load_penalty(settings, folder):
        name = penalty_name(settings.penalty or "", folder)
        penalty = parity_torch.with_checks(own, name, folder / METHODS_FILE)
    return parity_torch.fine_tune(start, stand_ins, pool, penalty, settings.strength)


def _load_penalty(settings: ParitySettings, folder: Path) -> Callable[..., object] | None:
    """Run the study's methods.py and return its penalty, or None if the built-in one is meant."""
    if settings.penalty is None:
        return None
    name = penalty_name(settings.penalty, folder)
    file = folder / METHODS_FILE
    function = vars(CodeFolder(folder, allow_imports=False).load(file)).get(name)
    if not callable(function):
        message = f"A penalty must be a function. Define it as `{name}(scores, sign)`."
        raise RecommenderError(message, file=file, place=name)
    return function
