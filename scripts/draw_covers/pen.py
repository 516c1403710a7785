"""Paints flat shapes on a poster that is 100 units wide and 150 high, with y pointing down.

A point is a complex number, x + yj, so adding moves it and multiplying turns and scales it.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Self

from PIL import Image, ImageDraw

COVER_SIZE = (400, 600)
# Three times the cover's resolution: Pillow's edges are jagged until the picture is shrunk.
PIXELS_PER_UNIT = 12
CANVAS_SIZE = (100 * PIXELS_PER_UNIT, 150 * PIXELS_PER_UNIT)

Colour = tuple[int, ...]


def direction(degrees: float) -> complex:
    """The point one unit away, at an angle clockwise from the right."""
    return cmath.rect(1, math.radians(degrees))


def ellipse(x: float, y: float, radius: float, y_radius: float | None = None) -> list[complex]:
    """The closed outline of a circle or an ellipse."""
    around = (direction(degrees) for degrees in range(0, 361, 4))
    return [complex(x + radius * p.real, y + (y_radius or radius) * p.imag) for p in around]


def curve(points: Sequence[complex]) -> list[complex]:
    """The Bézier curve from the first point to the last, pulled towards those between."""
    degree = len(points) - 1
    return [
        sum(math.comb(degree, i) * t**i * (1 - t) ** (degree - i) * p for i, p in enumerate(points))
        for t in (step / 32 for step in range(33))
    ]


@dataclass(frozen=True)
class Pen:
    """A canvas and its palette, with the place, size and angle at which shapes land on it."""

    canvas: Image.Image
    palette: dict[str, Colour]
    random: Random
    origin: complex = 0
    scale: complex = PIXELS_PER_UNIT
    mirrored: bool = False

    def pixel(self, point: complex) -> complex:
        """Where a point lies on the canvas."""
        return self.origin + self.scale * (-point.conjugate() if self.mirrored else point)

    def moved(self, x: float, y: float, size: float = 1, degrees: float = 0) -> Self:
        """A pen whose origin is at x, y. A negative size swaps left and right."""
        return replace(
            self,
            origin=self.pixel(complex(x, y)),
            scale=self.scale * abs(size) * direction(-degrees if self.mirrored else degrees),
            mirrored=self.mirrored != (size < 0),
        )

    def colour(self, name: str) -> Colour:
        """Red, green, blue and opacity for a name such as `x`, `xxd` or `l/40`."""
        letters, _, percent = name.partition("/")
        channels = zip(*(self.palette[letter] for letter in letters), strict=True)
        opacity = round(2.55 * float(percent or 100))
        return (*(sum(channel) // len(letters) for channel in channels), opacity)

    def shape(self, paint: str, *outlines: Sequence[complex]) -> None:
        """Fills outlines with a colour, or from top to bottom with a gradient such as `a>b`."""
        polygons = [[self.pixel(point) for point in outline] for outline in outlines]
        xs = [point.real for polygon in polygons for point in polygon]
        ys = [point.imag for polygon in polygons for point in polygon]
        left, top = math.floor(min(xs)), math.floor(min(ys))
        size = (math.ceil(max(xs)) - left + 1, math.ceil(max(ys)) - top + 1)
        # One mask for all outlines, so that a translucent paint is even where they overlap.
        mask = Image.new("L", size)
        for polygon in polygons:
            ImageDraw.Draw(mask).polygon([(p.real - left, p.imag - top) for p in polygon], 255)
        column = self.gradient(paint, size[1])
        opacity = Image.new("L", size)
        opacity.paste(column.getchannel("A").resize(size, Image.Resampling.NEAREST), mask=mask)
        fill = column.convert("RGB").resize(size, Image.Resampling.NEAREST)
        self.canvas.paste(fill, (left, top), opacity)

    def gradient(self, paint: str, height: int) -> Image.Image:
        """A column of pixels that runs through the paint's colours."""
        stops = [self.colour(name) for name in paint.split(">")]
        column = Image.new("RGBA", (1, height), stops[0])
        if len(stops) > 1:
            for row in range(height):
                index, share = divmod(row / height * (len(stops) - 1), 1)
                channels = zip(stops[int(index)], stops[int(index) + 1], strict=True)
                column.putpixel((0, row), tuple(round(a + (b - a) * share) for a, b in channels))
        return column

    def line(self, paint: str, width: float, points: Sequence[complex]) -> None:
        """Draws a line with round ends and corners."""
        outlines = [ellipse(point.real, point.imag, width / 2) for point in points]
        for start, end in pairwise(points):
            side = cmath.rect(width / 2, cmath.phase(end - start) + math.pi / 2)
            outlines.append([start + side, end + side, end - side, start - side])
        self.shape(paint, *outlines)

    def box(self, paint: str, x: float, y: float, w: float, h: float, radius: float = 0) -> None:
        """Fills a rectangle from its top left corner, rounded by the radius."""
        left, top, right, bottom = x + radius, y + radius, x + w - radius, y + h - radius
        corners = [(right, bottom), (left, bottom), (left, top), (right, top)]
        outline = [
            complex(*corner) + radius * direction(90 * quarter + degrees)
            for quarter, corner in enumerate(corners)
            for degrees in range(0, 91, 6)
        ]
        self.shape(paint, outline)

    def disc(self, paint: str, *centre_and_radii: float) -> None:
        """Fills a circle or an ellipse."""
        self.shape(paint, ellipse(*centre_and_radii))

    def ring(self, paint: str, width: float, *centre_and_radii: float) -> None:
        """Outlines a circle or an ellipse."""
        self.line(paint, width, ellipse(*centre_and_radii))

    def glow(self, paint: str, x: float, y: float, radius: float) -> None:
        """Adds a round light that fades towards its edge."""
        *colour, opacity = self.colour(paint)
        reach = round(radius * abs(self.scale))
        # Pillow's radial gradient has the value 181 where it touches the sides of its square.
        fading = [round(opacity * max(0, 1 - value / 181) ** 2) for value in range(256)]
        mask = Image.radial_gradient("L").point(fading).resize((2 * reach, 2 * reach))
        corner = self.pixel(complex(x, y)) - complex(reach, reach)
        self.canvas.paste(tuple(colour), (round(corner.real), round(corner.imag)), mask)
