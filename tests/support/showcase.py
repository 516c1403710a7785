"""Write a study with realistic items that shows every item screen in every layout, and open it."""

import csv
import io
import random
import shutil
from urllib.parse import urlsplit

from PIL import Image, ImageDraw

from recommender_core.experiment.procedure.rendering import Renderer
from tests.experiment.screens.examples import SAMPLES, study_with
from tests.support.studies import ROOT, Walk

FILMS = ROOT / "designs" / "common"
SMALL_PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
WIDE_DESKTOP = {"viewport": {"width": 1280, "height": 800}}
ORIGIN = "http://127.0.0.1:9"
"""Nothing listens here. `open_page` answers each request itself."""
LAYOUTS = ("rows", "grid", "feed", "carousels")
GRADES = {"A": "#038141", "B": "#85bb2f", "C": "#fecb02", "D": "#ee8100", "E": "#e63e11"}
SHELVES = """[
    { title = "Top picks for you" },
    { title = "Something funny", only = { genres = ["comedy", "animation"] } },
    { title = "Popular now", recommender = "popular" },
]""".replace("\n", "")
RECOMMENDERS = """
[recommenders]
best = { type = "column", column = "year" }
popular = { type = "column", column = "popularity" }
chance = { type = "random" }
"""
_NOTE = 'note = "{popularity} people watched this"'
_BADGE = ', badge = "grade"'
_LISTS = {
    "": 'length = 15, pick = "optional"',
    "_read": f"length = 6, {_NOTE}{_BADGE}",
    "_asked": 'length = 3, ask_each = "liking", pick = true',
}
STEPS = {
    "practice": 'type = "practice"',
    "choices": 'type = "choices", sets = 3',
    "ratings": 'type = "ratings", initial = 3',
    **{
        layout + kind: f'type = "list", recommender = "best", layout = "{layout}", {settings}'
        for layout in LAYOUTS
        for kind, settings in _LISTS.items()
    },
    "shelves": 'type = "list", recommender = "best", layout = "carousels", length = 8, '
    f"pick = true, shelves = {SHELVES}",
    "two": f'type = "compare", lists = ["best", "popular"], length = 8, pick = true, {_NOTE}',
    "three": 'type = "compare", lists = ["best", "popular", "chance"], length = 8',
    "ranking": 'type = "ranking", random = 6',
    "price": 'type = "price", of = "rows_asked", anchors = ["high_artificial", "low_artificial"], '
    'display = "star_numeric"',
    "page": 'type = "page", template = "own.html"',
}
"""These are the study's steps, by name."""


def film_rows():
    """Return the demo's films, with descriptions of 100 to 600 characters in up to three parts."""
    with (FILMS / "items.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    draw = random.Random(20)
    blurbs = [row["description"] for row in rows]
    for number, row in enumerate(rows):
        text = "\n\n".join([row["description"], *draw.sample(blurbs, number % 5)])[:600]
        grade = draw.choice(list(GRADES))
        row |= {"description": text.ljust(100, "."), "description_de": "", "pool": ""}
        row |= {"grade": f"{grade}.png", "grade_alt": f"Grade {grade}"}
    return rows


def badge_image(grade):
    image = Image.new("RGBA", (400, 120))
    for place, (letter, colour) in enumerate(GRADES.items()):
        top = 0 if letter == grade else 24
        box = (80 * place, top, 80 * place + 79, 119 - top)
        ImageDraw.Draw(image).rectangle(box, colour)
        ImageDraw.Draw(image).text(
            (80 * place + 40, 60), letter, anchor="mm", font_size=90 - top * 2
        )
    file = io.BytesIO()
    image.save(file, "png")
    return file.getvalue()


def write_showcase(folder, items="covers", steps=STEPS, card="", files=None):
    """Write the study, and return its folder. `items` says what its items have.

    That is "covers", "some covers", "sound" (with covers), "descriptions", "titles" or "texts".
    """
    rows = film_rows()
    for number, row in enumerate(rows):
        if items in ("descriptions", "titles", "texts") or (items == "some covers" and number % 3):
            row["image"] = ""
        if items == "texts":
            row["title"] = row["description"][:220]
        if items in ("titles", "texts"):
            row["description"] = ""
        if items == "sound":
            row["audio"] = "tone.mp3"
    table = io.StringIO()
    writer = csv.DictWriter(table, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    own = {f"images/{grade}.png": badge_image(grade) for grade in GRADES}
    own |= {"items.csv": table.getvalue(), "model.npz": None}
    own |= {"pages/own.html": '<p>Our film of the week:</p>{{ item("f21") }}'}
    own |= {"media/tone.mp3": (SAMPLES / "tone.mp3").read_bytes()}
    facts = "" if items in ("titles", "texts") else 'facts = ["year", "genres"]'
    declared = [f'{{ name = "{name}", {step} }}' for name, step in steps.items()]
    if not facts:
        declared = [step.replace(_BADGE, "") for step in declared]
    tables = f"{RECOMMENDERS}\n[card]\n{facts}\n{card}"
    study_with(folder, declared, tables, files=own | (files or {}))
    shutil.copytree(FILMS / "images", folder / "images", dirs_exist_ok=True)
    return folder


def pages_of(study, language="en"):
    """Return the HTML of each step's first page, by the step's name."""
    renderer = Renderer(ROOT, lambda _, file: f"{ORIGIN}/{file}")
    walk, pages = Walk(study, language=language), {}
    while True:
        pages.setdefault(walk.screen.name, renderer.screen(walk.procedure, walk.run))
        if walk.person.screen == "exit":
            return pages
        walk.submit()


def open_page(page, study, html, wait_for_images=True):
    """Show the HTML in a browser's page, and give it the study's images when it asks for them.

    Without `wait_for_images`, the result is a list of requests that wait for `send_image`.
    """
    held = []

    def answer(route):
        if route.request.url == f"{ORIGIN}/":
            route.fulfill(body=html, content_type="text/html")
        elif wait_for_images:
            send_image(route, study)
        else:
            held.append(route)

    page.unroute("**/*")
    page.route("**/*", answer)
    page.goto(f"{ORIGIN}/", wait_until="load" if wait_for_images else "domcontentloaded")
    page.evaluate("localStorage.clear()")
    return held


def send_image(route, study):
    name = urlsplit(route.request.url).path.rpartition("/")[2]
    route.fulfill(path=study.folder / "images" / name)
