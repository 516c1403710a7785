"""Backgrounds that span the poster's width. Each is a step of the same name in posters.txt."""

import math

from .pen import Pen, direction

BOTTOM_CORNERS = [100 + 150j, 150j]


def ground(pen: Pen, paint: str, y: float) -> None:
    """Everything below y."""
    pen.box(paint, 0, y, 100, 150 - y)


def stars(pen: Pen, paint: str, count: float, lowest: float, radius: float = 0.5) -> None:
    """Dots from the top down to `lowest`: stars or, with a larger radius, snow."""
    between = pen.random.uniform
    for _ in range(int(count)):
        pen.disc(paint, between(2, 98), between(2, lowest), radius * between(0.4, 1))


def rain(pen: Pen, paint: str, count: float, right: float = 100) -> None:
    """Slanting streaks from the left edge to `right`."""
    for _ in range(int(count)):
        start = complex(pen.random.uniform(0, right), pen.random.uniform(-5, 140))
        pen.line(paint, 0.45, [start, start - 2 + 9j])


def rays(pen: Pen, paint: str, x: float, y: float, count: float) -> None:
    """A sunburst around x, y."""
    centre, angle = complex(x, y), 360 / count
    for ray in range(int(count)):
        tips = [centre + 190 * direction((ray + side) * angle - 90) for side in (-0.25, 0.25)]
        pen.shape(paint, [centre, *tips])


def hills(pen: Pen, paint: str, y: float, height: float, length: float = 110) -> None:
    """Rolling land or, with a short length from crest to crest, waves."""
    shift = pen.random.uniform(0, math.tau)
    ridge = [complex(x, y + height * math.sin(shift + math.tau * x / length)) for x in range(101)]
    pen.shape(paint, ridge + BOTTOM_CORNERS)


def peaks(pen: Pen, paint: str, y: float, height: float) -> None:
    """A jagged mountain range that rises from y."""
    between = pen.random.uniform
    ridge = [
        complex(x + between(-4, 4), y - height * (between(0.6, 1) if i % 2 else between(0, 0.3)))
        for i, x in enumerate(range(-12, 125, 14))
    ]
    pen.shape(paint, ridge + BOTTOM_CORNERS)


def pines(pen: Pen, paint: str, y: float, height: float) -> None:
    """The edge of a forest that stands on y."""
    for x in range(0, 108, round(height / 2.8)):
        tree = pen.moved(x, y, height * pen.random.uniform(0.65, 1.1))
        half = [-1j, 0.12 - 0.62j, 0.06 - 0.63j, 0.2 - 0.3j, 0.12 - 0.32j, 0.3 + 0.02j]
        tree.shape(paint, half + [-point.conjugate() for point in reversed(half)])
    ground(pen, paint, y)


def skyline(pen: Pen, paint: str, y: float, height: float, lit_share: float = 0) -> None:
    """Tower blocks that rise from y, with a share of their windows lit in the colour `y`."""
    left = -3
    while left < 100:
        width = pen.random.choice([10, 13, 16])
        top = y - height * pen.random.uniform(0.35, 1)
        pen.box(paint, left, top, width, 150 - top)
        pen.box(paint, left + 3, top - 2, width / 3, 2.2)
        for row in range(round(top) + 3, round(y), 5):
            for column in range(left + 2, left + width - 2, 3):
                if pen.random.random() < lit_share:
                    pen.box("y", column, row, 1.5, 2.2)
        left += width


def glitter(pen: Pen, paint: str, x: float, top: float, bottom: float, width: float) -> None:
    """The streaks that a light above x leaves on water."""
    for y in range(int(top), int(bottom), 4):
        length = width * pen.random.uniform(0.35, 1)
        middle = x + width * pen.random.uniform(-0.2, 0.2)
        pen.box(paint, middle - length / 2, y, length, 0.9, 0.45)


SCENERY = (ground, stars, rain, rays, hills, peaks, pines, skyline, glitter)
