"""L-BFGS with backtracking (Nocedal and Wright, algorithm 7.4).

scipy's L-BFGS-B works in double precision and keeps bounds, and so spends longer on itself than on
the loss.
"""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import saxpy

Singles = NDArray[np.float32]
History = deque[tuple[Singles, Singles, float]]

_MAX_HALVINGS = 25
_HISTORY = 4
_SUFFICIENT_DECREASE = 1e-4
_CALM_STEPS = 2
"""One short step may be an accident of the line search."""


def minimise(
    function: Callable[[Singles], tuple[float, Singles]], x: Singles, gain: float, steps: int
) -> tuple[Singles, bool]:
    """`function` gives value and gradient. True if steps came to gain less than `gain`."""
    history: History = deque(maxlen=_HISTORY)
    (value, gradient), scale, calm = function(x), 1.0, 0
    for _ in range(steps):
        step = _direction(gradient, history, scale)
        slope = float(gradient.dot(step))
        for _ in range(_MAX_HALVINGS):
            if -slope <= gain / 100:
                return x, True
            new_value, new_gradient = function(new_x := x + step)
            if new_value <= value + _SUFFICIENT_DECREASE * slope:
                break
            step /= 2
            slope /= 2
        else:
            return x, True
        change = new_gradient - gradient
        if (curvature := float(change.dot(step))) > 0:
            history.append((step, change, curvature))
            scale = curvature / float(change.dot(change))
        calm = calm + 1 if value - new_value < gain else 0
        x, value, gradient = new_x, new_value, new_gradient
        if calm == _CALM_STEPS:
            return x, True
    return x, False


def _direction(gradient: Singles, history: History, scale: float) -> Singles:
    direction, weights = -gradient, []
    for step, change, curvature in reversed(history):
        weights.append(float(step.dot(direction)) / curvature)
        direction = saxpy(change, direction, a=-weights[-1])
    direction *= scale
    for step, change, curvature in history:
        direction = saxpy(
            step, direction, a=weights.pop() - float(change.dot(direction)) / curvature
        )
    return direction
