"""Measure the item screens in Chromium, with covers of 400×600 and long descriptions.

This takes about a minute.
"""

import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.measuring import verdict
from recommender_core.files.project import create_project
from recommender_core.study import load_study
from tests.support import showcase
from tests.support.browsing import whole_chromium
from tests.support.server import Server
from tests.support.visitor import Visitor

PEOPLE = 10
"""So many people's choice sets are measured."""


def measure_pages(browser: Browser, folder: Path) -> None:
    """Print the sizes on a phone and a desktop, as the worst of all screens and layouts."""
    study = load_study(showcase.write_showcase(folder))
    pages = showcase.pages_of(study)
    devices = {"phone": (showcase.SMALL_PHONE, 80), "desktop": (showcase.WIDE_DESKTOP, 120)}
    for name, (device, narrowest) in devices.items():
        page = browser.new_context(**device).new_page()
        covers, shifts, widths, drifts = [], [], [], []
        for step in showcase.STEPS:
            shifts.append(showcase.shift_while_images_load(page, study, pages[step]))
            covers += [box["width"] for box in showcase.boxes(page, ".item-cover")]
            widths.append(showcase.page_size(page)[0] - device["viewport"]["width"])
            if step in ("two", "three"):
                drifts.append(showcase.drift_between_lists(page))
        verdict(f"Narrowest cover on a {name}, px", min(covers), at_least=narrowest)
        verdict(f"Drift between compared lists on a {name}, px", max(drifts), at_most=0)
        verdict(f"Shift while covers load on a {name}, px", max(shifts), at_most=0)
        verdict(f"Sideways scrolling on a {name}, px", max(widths), at_most=0)

    page = browser.new_context(**showcase.SMALL_PHONE).new_page()
    heights = []
    for seed in range(PEOPLE):
        showcase.open_page(page, study, showcase.pages_of(study, seed=seed)["choices"])
        heights.append(showcase.question_to_button(page) / 640)
    verdict("A choice among four, from question to button, screens", max(heights), at_most=1.5)
    showcase.open_page(page, study, pages["rows"])
    verdict("The whole page with 15 items in rows, px", showcase.page_size(page)[1], at_most=3000)


def measure_large_covers(browser: Browser, project: Path) -> None:
    """Print what a grid of 30 large covers takes from the real server, and how long."""
    create_project(project)
    folder = showcase.write_large_covers(project / "studies" / "photos")
    megabytes = sum(path.stat().st_size for path in folder.glob("images/*")) / 1e6
    with Server(project) as server:
        link = server.start_links(server.open_session("photos", 1))[0]
        address = Visitor(link).go_to("Suggestions").url
        for visit in ("first", "second"):
            page = browser.new_context(**showcase.SMALL_PHONE).new_page()
            started = time.perf_counter()
            page.goto(address)
            print(f"The {visit} visitor has all covers after {time.perf_counter() - started:.2f} s")
        sent = showcase.bytes_transferred(page) / 1e6
    verdict(f"A grid of 30 covers of {megabytes:.0f} MB in all, MB sent", sent, at_most=2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=whole_chromium())
        measure_pages(chromium, Path(scratch, "showcase"))
        measure_large_covers(chromium, Path(scratch, "project"))
