"""Redraw the manual's pictures of the pages and the reports."""

import io
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from recommender_core.models.rating.settings import DisplaySettings, RatingTask
from recommender_core.study import load_study
from recommender_core.study.creating import create_study
from tests.support.browsing import whole_chromium
from tests.support.designs import DESIGNS, Shopper, project_of_designs
from tests.support.server import Server
from tests.support.showcase import LAYOUTS, wait_until_drawn
from tests.support.studies import edit_toml

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "docs" / "images"
FORCED = {"jokes": {"force_display": "star_numeric"}, "control": {"force_recommender": "steered"}}
OVERVIEW = (
    ("diversity", "Choice 1 of"),
    ("side_by_side", "Compare these"),
    ("jokes", "More jokes"),
)
"""The README shows these pages. Each is named by its study and by words that only it holds."""
SHELVES = [
    {"title": "Top picks for you"},
    {"title": "Edge of your seat", "only": {"genres": ["Thriller", "Action", "Adventure"]}},
]
DESKTOP = {"viewport": {"width": 820, "height": 740}, "has_touch": False, "is_mobile": False}
TYPEFACE = ':root { --font: "Liberation Sans", Arial, sans-serif }'
"""Pages use the device's own typeface. With this one, the pictures are the same on any system."""


def picture_of(page: Page) -> bytes:
    page.add_style_tag(content=TYPEFACE)
    wait_until_drawn(page)
    return page.screenshot()


def walk(browser: Browser, server: Server, study: str) -> list[tuple[str, bytes]]:
    """Go through a study, and return the text and the picture of each page."""
    server.open_session(study, 1, **FORCED.get(study, {}))
    user = Shopper(browser, server.room_link(study, "example"))
    pages = []
    while user.name != "End":
        pages.append((user.page.inner_text("main"), picture_of(user.page)))
        user.complete_page()
    return pages


def add_layouts(project: Path) -> None:
    """Add a study for each layout, which is the design `diversity` with another list."""
    for layout in LAYOUTS:
        folder = project / "studies" / layout
        create_study(folder, DESIGNS["diversity"])
        changes: dict[str, object] = {"steps.4.layout": layout}
        if layout == "carousels":
            changes |= {"steps.4.shelves": SHELVES, "steps.4.card": {"lines": 0}}
            changes |= {"steps.4.length.short": 6, "steps.4.length.long": 7}
        edit_toml(folder / "study.toml", changes)


def list_in(browser: Browser, server: Server, layout: str, device: Mapping[str, Any]) -> bytes:
    """Return a picture of the list in this layout."""
    link = server.start_links(server.open_session(layout, 1))[0]
    return picture_of(Shopper.opening_at("Suggestions", browser, link, **device).page)


def draw_pages(browser: Browser) -> None:
    """Save one picture of each design's pages, one of the layouts, and the README's overview."""
    with tempfile.TemporaryDirectory() as folder:
        project = project_of_designs(Path(folder))
        add_layouts(project)
        with Server(project) as server:
            walks = {study: walk(browser, server, study) for study in ("jokes", *DESIGNS)}
            layouts = [list_in(browser, server, layout, {}) for layout in LAYOUTS]
            desktop = list_in(browser, server, "carousels", DESKTOP)
    for name in DESIGNS:
        # Consent, the entry questions and the closing ones are alike in all.
        save_side_by_side([shot for _, shot in walks[name][2:-1]], f"design-{name}.png")
    save_side_by_side(layouts, "layouts.png")
    phones = [next(shot for text, shot in walks[name] if words in text) for name, words in OVERVIEW]
    save_side_by_side([desktop, *phones], "pages.png")


def save_side_by_side(shots: list[bytes], name: str) -> None:
    """Save the screenshots in one row, as one picture of the manual."""
    images = [Image.open(io.BytesIO(shot)) for shot in shots]
    sheet = Image.new("RGB", (sum(image.width + 16 for image in images) + 16, 772), "#d5dbe1")
    left = 16
    for image in images:
        sheet.paste(image, (left, 16))
        left += image.width + 16
    sheet.save(IMAGES / name, optimize=True)


def draw_displays(browser: Browser) -> None:
    """Save a picture of the same predicted rating in every display."""
    study = load_study(ROOT / "studies" / "jokes")
    texts = study.texts["en"]
    templates = ROOT / "study_pages/templates"
    styles = "".join((templates / name).read_text() for name in ("page.css", "ratings.css"))
    scale = RatingTask(), DisplaySettings()
    cells = "".join(
        f'<div class="prediction" style="margin: 0"><span class="quiet">{name}</span>'
        f'<div class="drawing">{display.draw(3.4, texts, *scale).html}</div></div>'
        for name, display in study.displays.items()
    )
    grid = "display: grid; grid-template-columns: repeat(4, 260px); gap: 10px; padding: 10px"
    page = browser.new_page()
    page.set_content(
        f'<style>{styles}</style><body style="background: #fff; max-width: none">'
        f'<main style="{grid}; width: max-content">{cells}</main>'
    )
    page.locator("main").screenshot(path=IMAGES / "displays.png")


def draw_reports(browser: Browser) -> None:
    """Save the first screen of each paper's report, and for `jokes` a figure of the people too."""
    for study, figure in (("courses", ""), ("jokes", "hypothesis_artificial_by_display")):
        with tempfile.TemporaryDirectory() as folder:
            export, results = Path(folder, "export"), Path(folder, "results")
            subprocess.run(
                ["recstudy", "simulate", study, "--seed", "1", "--out", export], check=True
            )
            subprocess.run(["recstudy", "analyse", export, "--out", results], check=True)
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto((results / "report.html").as_uri())
            parts = [Image.open(io.BytesIO(page.locator(".first-screen").screenshot())).copy()]
            if figure:
                parts.append(Image.open(results / "figures" / f"{figure}.png").copy())
                parts[1].thumbnail((800, 800))
        sheet = Image.new("RGB", (1232, sum(part.height + 16 for part in parts) + 16), "white")
        top = 16
        for part in parts:
            sheet.paste(part, (16, top))
            top += part.height + 16
        sheet.quantize(128).save(IMAGES / f"analysis-{study}.png", optimize=True)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=whole_chromium())
        draw_pages(chromium)
        draw_displays(chromium)
        draw_reports(chromium)
