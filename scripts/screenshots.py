"""Redraw the manual's pictures of the pages and the reports."""

import io
import subprocess
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from recommender_core.models.rating.settings import DisplaySettings, RatingTask
from recommender_core.study import load_study
from tests.support.browsing import whole_chromium
from tests.support.designs import DESIGNS, Shopper, project_of_designs
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "docs" / "images"
FORCED = {"jokes": {"force_display": "star_numeric"}}
OVERVIEW = (
    ("courses", "Choice 1 of"),
    ("courses", "Put these courses in order"),
    ("jokes", "More jokes"),
    ("side_by_side", "Compare these lists"),
    ("explanations", "Because you picked"),
    ("prices", "What would you pay?"),
)
"""The README shows these pages. Each is named by its study and by words that only it holds."""


def walk(browser: Browser, server: Server, study: str) -> list[tuple[str, bytes]]:
    """Go through a study, and return the text and the picture of each page."""
    server.open_session(study, 1, **FORCED.get(study, {}))
    user = Shopper(browser, server.room_link(study, "example"))
    pages = []
    while user.name != "End":
        pages.append((user.page.inner_text("main"), user.page.screenshot()))
        user.complete_page()
    return pages


def draw_pages(browser: Browser) -> None:
    """Save one picture of each design's pages, and the overview for the README."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(project_of_designs(Path(folder))) as server,
    ):
        walks = {study: walk(browser, server, study) for study in ("courses", "jokes", *DESIGNS)}
    for name in DESIGNS:
        # Consent, the entry questions and the closing ones are alike in all.
        save_side_by_side([shot for _, shot in walks[name][2:-1]], f"design-{name}.png")
    shots = []
    for study, words in OVERVIEW:
        shots.append(next(shot for text, shot in walks[study] if words in text))
    save_side_by_side(shots, "pages.png")


def save_side_by_side(shots: list[bytes], name: str) -> None:
    """Save the screenshots in one row, as one picture of the manual."""
    sheet = Image.new("RGB", (376 * len(shots) + 16, 772), "#d5dbe1")
    for place, shot in enumerate(shots):
        sheet.paste(Image.open(io.BytesIO(shot)), (16 + 376 * place, 16))
    sheet.quantize(128).save(IMAGES / name, optimize=True)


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
