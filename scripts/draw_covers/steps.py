"""Reads posters.txt and motifs.txt, and carries out their steps.

A drawing starts with `[name]`. Its steps follow, back to front, parted by `;` or line ends:

    palette 7 HEX COLOURS            for the letters a, b, m, d, l, x and y; also paints the sky
    box PAINT X,Y W,H [RADIUS]       likewise disc, ring and glow (pen.py) and all of scenery.py
    shape PAINT PATH                 a path lists points; one written ~X,Y bends it into a curve
    line PAINT WIDTH PATH
    MOTIF X,Y [SIZE [DEGREES]]       a negative size mirrors it; a last `x=y` paints its x in y,
                                     and `all=d` makes it a silhouette
    repeat COUNT DX,DY STEP          the step several times, moved further each time
    spin COUNT X,Y STEP              the step several times, turned around X,Y as its origin
    mirror X STEP                    the step and its mirror image, with X,0 as their origin

The letters stand for the sky above and below, a middle tone, dark, light and two accents. A paint
is a letter, a mix (`xxd` is two parts x and one part d), either of them with an opacity in percent
(`l/40`), or a gradient from top to bottom (`x>y/0`).
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

from PIL import Image, ImageColor

from .pen import CANVAS_SIZE, COVER_SIZE, Pen, curve
from .scenery import SCENERY

PALETTE_LETTERS = "abmdlxy"
PAINTERS: dict[str, Callable[..., None]] = {
    painter.__name__: painter for painter in (Pen.box, Pen.disc, Pen.ring, Pen.glow, *SCENERY)
}

Step = list[str]


def read_drawings(file_name: str) -> dict[str, list[Step]]:
    """The steps of each drawing in a file of this package, each split into its words."""
    drawings: dict[str, list[Step]] = {}
    for line in Path(__file__).with_name(file_name).read_text(encoding="utf-8").splitlines():
        text = line.partition("#")[0].strip()
        if text.startswith("["):
            steps = drawings[text.strip("[]")] = []
        elif text:
            steps.extend(step.split() for step in text.split(";"))
    return drawings


MOTIFS = read_drawings("motifs.txt")


def numbers(words: list[str]) -> list[float]:
    """The numbers in words such as `3` and `50,75`."""
    return [float(number) for word in words for number in word.split(",")]


def path(words: list[str]) -> list[complex]:
    """The points along a path, with its curves cut into short straight pieces."""
    points: list[complex] = []
    bends: list[complex] = []
    for word in words:
        point = complex(*numbers([word.lstrip("~")]))
        if word.startswith("~"):
            bends.append(point)
        else:
            points += curve([points[-1], *bends, point]) if bends else [point]
            bends = []
    return points


def draw_motif(pen: Pen, name: str, words: list[str]) -> None:
    """Draws a motif at the place, and with the changes of colour, that the words give."""
    palette = dict(pen.palette)
    for letter, paint in (word.split("=") for word in words if "=" in word):
        letters = PALETTE_LETTERS if letter == "all" else letter
        palette |= dict.fromkeys(letters, pen.colour(paint)[:3])
    placed = pen.moved(*numbers([word for word in words if "=" not in word]))
    for step in MOTIFS[name]:
        draw_step(replace(placed, palette=palette), step)


def draw_step(pen: Pen, step: Step) -> None:
    """Carries out one step."""
    match step:
        case ["palette", *colours]:
            for letter, colour in zip(PALETTE_LETTERS, colours, strict=True):
                pen.palette[letter] = ImageColor.getrgb(f"#{colour}")
            pen.box("a>b>b", 0, 0, 100, 210)
        case ["shape", paint, *points]:
            pen.shape(paint, path(points))
        case ["line", paint, width, *points]:
            pen.line(paint, float(width), path(points))
        case ["repeat", count, offset, *inner]:
            dx, dy = numbers([offset])
            for i in range(int(count)):
                draw_step(pen.moved(i * dx, i * dy), inner)
        case ["spin", count, centre, *inner]:
            x, y = numbers([centre])
            for i in range(int(count)):
                draw_step(pen.moved(x, y, 1, 360 * i / int(count)), inner)
        case ["mirror", axis, *inner]:
            for side in (1, -1):
                draw_step(pen.moved(float(axis), 0, side), inner)
        case [name, paint, *words] if name in PAINTERS:
            PAINTERS[name](pen, paint, *numbers(words))
        case [name, *words]:
            draw_motif(pen, name, words)


def draw_poster(item: str, steps: list[Step]) -> Image.Image:
    """A film's cover. Its id seeds the scenery, so every run draws the same picture."""
    pen = Pen(Image.new("RGB", CANVAS_SIZE), {}, Random(item))
    for step in steps:
        draw_step(pen, step)
    return pen.canvas.resize(COVER_SIZE, Image.Resampling.BILINEAR)
