"""List the cells of a factorial design, and counterbalance within-subject conditions."""

import itertools
from collections.abc import Mapping, Sequence

Cell = dict[str, str]
"""A cell holds one level of each factor, such as {"recommender": "biased", "size": "short"}."""


def cells_of(factors: Mapping[str, Sequence[str]]) -> list[Cell]:
    """Return every combination of the factors' levels. The last factor varies fastest."""
    combinations = itertools.product(*factors.values())
    return [dict(zip(factors, levels, strict=True)) for levels in combinations]


def cell_name(cell: Cell) -> str:
    """Return the name under which a cell is stored and counted, such as "biased/short"."""
    return "/".join(cell.values())


def order_factor(within: Sequence[str]) -> str:
    """Return the name of the hidden factor whose levels are the orders of these within factors.

    A participant's order is assigned like the level of any between-subjects factor.
    """
    return "_".join([*within, "order"])


def williams_square(factors: Mapping[str, Sequence[str]]) -> dict[str, list[Cell]]:
    """Return balanced orders of the factors' cells, named "1", "2" and so on (Williams, 1949).

    Over all orders, each condition takes each position equally often, and follows each other
    condition equally often.
    """
    conditions = cells_of(factors)
    count = len(conditions)
    # The first order is 0, 1, -1, 2, -2, and so on. Each further order adds 1 to every entry.
    zigzag = [(position + 1) // 2 if position % 2 else -position // 2 for position in range(count)]
    orders = []
    for start in range(count):
        orders.append([conditions[(start + offset) % count] for offset in zigzag])
    if count % 2 == 1 and count > 1:
        # An odd number of conditions is balanced only if each order also runs in reverse.
        orders += [order[::-1] for order in orders]
    return {str(number): order for number, order in enumerate(orders, start=1)}
