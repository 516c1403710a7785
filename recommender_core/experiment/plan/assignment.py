"""Between-subjects assignment that stays balanced when people drop out."""

import itertools
from collections.abc import Collection, Mapping, Sequence

import numpy as np

Cell = dict[str, str]
"""One level of each factor."""


def cells_of(factors: Mapping[str, Sequence[str]]) -> list[Cell]:
    combinations = itertools.product(*factors.values())
    return [dict(zip(factors, levels, strict=True)) for levels in combinations]


def cell_name(cell: Cell) -> str:
    return "/".join(cell.values())


def least_filled(
    factors: Mapping[str, Sequence[str]],
    held: Mapping[str, float],
    rng: np.random.Generator,
    orders: Collection[str] = (),
) -> Cell:
    """Draw among the cells with the fewest places held; `held` counts them by cell name.

    The factors in `orders` are drawn afterwards, each within the cell so far. So however many
    orders there are, the arms stay as even as they would be without them.
    """
    taken = [
        (dict(zip(factors, name.split("/"), strict=False)), count)
        for name, count in held.items()
        if name is not None
    ]
    chosen: Cell = {}
    arms = {name: levels for name, levels in factors.items() if name not in orders}
    for stage in (arms, *({name: factors[name]} for name in orders)):
        beside_chosen = dict.fromkeys(itertools.product(*stage.values()), 0.0)
        in_all = dict(beside_chosen)
        for cell, count in taken:
            levels = tuple(cell.get(name, "") for name in stage)
            if levels in in_all:
                in_all[levels] += count
                beside_chosen[levels] += count * (chosen.items() <= cell.items())
        # Whole places, or the fractions would break every tie and leave nothing to chance.
        places = {at: (round(beside_chosen[at]), round(in_all[at])) for at in in_all}
        fewest = min(places.values())
        tied = [levels for levels, count in places.items() if count == fewest]
        chosen.update(zip(stage, tied[rng.integers(len(tied))], strict=True))
    return chosen
