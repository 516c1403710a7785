"""Minimise a function by L-BFGS with backtracking (Nocedal and Wright, algorithm 7.4).

scipy's L-BFGS-B works in double precision and keeps bounds, and so spends longer on itself than on
the loss.
"""

from collections import deque
from collections.abc import Callable

from scipy.linalg.blas import saxpy

from recommender_core.files.arrays import Singles

RecentSteps = deque[tuple[Singles, Singles, float]]
"""Each entry holds a step, the change of the gradient over it, and the product of the two."""

_MAX_HALVINGS = 25
_STEPS_REMEMBERED = 4
_SUFFICIENT_DECREASE = 1e-4
_SMALL_STEPS_TO_STOP = 2
"""One small step may be an accident of the line search."""


def minimise(
    function: Callable[[Singles], tuple[float, Singles]],
    start: Singles,
    tolerance: float,
    max_steps: int,
) -> tuple[Singles, bool]:
    """Return the lowest point found, and whether steps came to gain less than `tolerance`.

    `function` returns its value and its gradient at a point.
    """
    point = start
    value, gradient = function(point)
    recent: RecentSteps = deque(maxlen=_STEPS_REMEMBERED)
    scale = 1.0
    small_steps = 0
    for _ in range(max_steps):
        step = _direction(gradient, recent, scale)
        slope = float(gradient.dot(step))
        for _ in range(_MAX_HALVINGS):
            if -slope <= tolerance / 100:
                return point, True
            new_point = point + step
            new_value, new_gradient = function(new_point)
            if new_value <= value + _SUFFICIENT_DECREASE * slope:
                break
            step /= 2
            slope /= 2
        else:  # No length of this step lowers the value.
            return point, True

        change = new_gradient - gradient
        curvature = float(change.dot(step))
        if curvature > 0:
            recent.append((step, change, curvature))
            scale = curvature / float(change.dot(change))
        small_steps = small_steps + 1 if value - new_value < tolerance else 0
        point, value, gradient = new_point, new_value, new_gradient
        if small_steps == _SMALL_STEPS_TO_STOP:
            return point, True
    return point, False


def _direction(gradient: Singles, recent: RecentSteps, scale: float) -> Singles:
    """Return the next step by the two-loop recursion. `saxpy(x, y, a)` adds a·x to y in place."""
    direction = -gradient
    weights = []
    for step, change, curvature in reversed(recent):
        weight = float(step.dot(direction)) / curvature
        direction = saxpy(change, direction, a=-weight)
        weights.append(weight)
    direction *= scale
    for step, change, curvature in recent:
        correction = weights.pop() - float(change.dot(direction)) / curvature
        direction = saxpy(step, direction, a=correction)
    return direction
