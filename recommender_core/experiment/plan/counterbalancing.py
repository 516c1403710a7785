"""Orders of within-subject conditions, after Williams (1949)."""

from collections.abc import Mapping, Sequence

from recommender_core.experiment.plan.assignment import Cell, cells_of


def order_factor(within: Sequence[str]) -> str:
    """The hidden between-subjects factor whose levels are the orders of these within factors."""
    return "_".join([*within, "order"])


def williams_square(factors: Mapping[str, Sequence[str]]) -> dict[str, list[Cell]]:
    """Orders named 1, 2, …, in which each condition takes each place, and follows each other
    condition, equally often. An odd number of conditions needs each order backwards too.
    """
    conditions = cells_of(factors)
    count = len(conditions)
    zigzag = [(place + 1) // 2 if place % 2 else -place // 2 for place in range(count)]
    orders = [[conditions[(start + step) % count] for step in zigzag] for start in range(count)]
    if count % 2 and count > 1:
        orders += [order[::-1] for order in orders]
    return {str(number): order for number, order in enumerate(orders, start=1)}
