"""Write a study with realistic items that shows every item screen in every layout, and open it."""

import csv
import io
import random
import shutil
from urllib.parse import urlsplit

from PIL import Image, ImageDraw

from recommender_core.experiment.procedure.rendering import Renderer
from tests.experiment.screens.examples import SAMPLES, study_with
from tests.support.studies import ROOT, Walk, edit_toml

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


def write_showcase(folder, items="covers", steps=STEPS, card="", files=None, languages=None):
    """Write the study, and return its folder. `items` says what its items have.

    That is "covers", "some covers", "videos", "descriptions", "titles" or "texts".
    """
    rows = film_rows()
    for number, row in enumerate(rows):
        if items in ("descriptions", "titles", "texts") or (items == "some covers" and number % 3):
            row["image"] = ""
        if items == "texts":
            row["title"] = row["description"][:220]
        if items in ("titles", "texts"):
            row["description"] = ""
        if items == "videos":
            row["video"] = "pattern.mp4" if number % 2 else ""
    table = io.StringIO()
    writer = csv.DictWriter(table, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    own = {f"images/{grade}.png": badge_image(grade) for grade in GRADES}
    own |= {"items.csv": table.getvalue(), "model.npz": None}
    own |= {"pages/own.html": '<p>Our film of the week:</p>{{ item("f21") }}'}
    own |= {"media/pattern.mp4": (SAMPLES / "pattern.mp4").read_bytes()}
    facts = "" if items in ("titles", "texts") else 'facts = ["year", "genres"]'
    declared = [f'{{ name = "{name}", {step} }}' for name, step in steps.items()]
    if not facts:
        declared = [step.replace(_BADGE, "") for step in declared]
    tables = f"{RECOMMENDERS}\n[card]\n{facts}\n{card}"
    study_with(folder, declared, tables, files=own | (files or {}))
    if languages:
        edit_toml(folder / "study.toml", {"languages": languages})
        (folder / "texts").mkdir()
        for language in languages:
            (folder / "texts" / f"{language}.toml").touch()
    shutil.copytree(FILMS / "images", folder / "images", dirs_exist_ok=True)
    return folder


def pages_of(study, language="en", seed=1):
    """Return the HTML of each step's first page, by the step's name."""
    renderer = Renderer(ROOT, lambda _, file: f"{ORIGIN}/{file}", lambda *_: f"{ORIGIN}/video")
    walk, pages = Walk(study, seed, language), {}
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
        elif route.request.url == f"{ORIGIN}/video":
            route.fulfill(path=SAMPLES / "pattern.mp4")
        elif route.request.method == "POST":  # An action, which nothing here stores.
            route.fulfill(json={})
        elif wait_for_images:
            send_image(route, study)
        else:
            held.append(route)

    page.unroute("**/*")
    page.route("**/*", answer)
    page.goto(f"{ORIGIN}/", wait_until="load" if wait_for_images else "domcontentloaded")
    page.evaluate("localStorage.clear()")
    wait_until_drawn(page)
    return held


def wait_until_drawn(page):
    """Wait for the next frame to be drawn. The cards get their buttons just before that."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def send_image(route, study):
    name = urlsplit(route.request.url).path.rpartition("/")[2]
    route.fulfill(path=study.folder / "images" / name)


def boxes(page, selector):
    """Return the rectangle of each visible element, measured from the top of the page."""
    return page.locator(f"{selector}:visible").evaluate_all(
        """all => all.map(each => each.getBoundingClientRect()).map(box => (
            {top: box.top + scrollY, bottom: box.bottom + scrollY, left: box.left, width: box.width}
        ))"""
    )


def question_to_button(page):
    return boxes(page, ".primary")[0]["bottom"] - boxes(page, "legend")[0]["top"]


def page_size(page):
    return page.evaluate(
        "(({scrollWidth: w, scrollHeight: h}) => [w, h])(document.documentElement)"
    )


def drift_between_lists(page):
    """Return the most pixels by which two items of one rank differ in height on the page."""
    tops = page.locator(".lists ol").evaluate_all(
        "all => all.map(list => [...list.children].map(item => item.getBoundingClientRect().top))"
    )
    return max(max(of_rank) - min(of_rank) for of_rank in zip(*tops, strict=True))


def shift_while_images_load(page, study, html):
    """Return the most pixels by which anything moves between no image and all images."""
    held = open_page(page, study, html, wait_for_images=False)
    page.evaluate("[...document.images].forEach(image => image.loading = 'eager')")
    parts = ":is(.item-title, .item-description, .note, .question, .primary)"
    before = boxes(page, parts)
    while not page.evaluate("[...document.images].every(image => image.complete)"):
        while held:
            send_image(held.pop(), study)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    pairs = zip(before, boxes(page, parts), strict=True)
    return max(abs(one[side] - other[side]) for one, other in pairs for side in one)


def write_large_covers(folder, count=30):
    """Write a study with one grid, whose covers are 3 MB of noise, which compresses worst."""
    step = f'{{ type = "list", layout = "grid", length = {count} }}'
    rows = [f"i{number},Photo {number},{number}.png" for number in range(count)]
    files = {"items.csv": "\n".join(["item,title,image", *rows]), "model.npz": None}
    for number in range(count):
        file = io.BytesIO()
        noise = random.Random(number).randbytes(820 * 1230 * 3)
        Image.frombytes("RGB", (820, 1230), noise).save(file, "png", compress_level=0)
        files[f"images/{number}.png"] = file.getvalue()
    return study_with(folder, [step], '[recommenders]\nany = { type = "random" }', files=files)


def bytes_transferred(page):
    """Return what the page and all that it has loaded took on the network."""
    return page.evaluate(
        "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"
    )
