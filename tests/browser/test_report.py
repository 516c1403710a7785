"""A report fits the window, hides no value, and opens its folded sections without a script."""

import pandas as pd
import pytest

from recommender_core.files.reports.report import Report
from tests.analysis.exports import Data, report_of
from tests.support.browsing import PHONE

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
HIDDEN_CELLS = """() => {
    document.querySelectorAll("details").forEach(each => each.open = true);
    return [...document.querySelectorAll("td")].filter(cell => {
        const box = cell.getBoundingClientRect();
        const edge = cell.closest("figure").getBoundingClientRect().right;
        return !box.width || box.right > edge + 1 || cell.scrollWidth > cell.clientWidth + 1;
    }).map(cell => `${cell.closest("figure").firstChild.textContent}: ${cell.textContent}`);
}"""


@pytest.fixture(scope="module")
def reports(courses, jokes, tmp_path_factory):
    """Return the address of each bundled study's report."""
    addresses = {}
    for name, study in {"courses": courses, "jokes": jokes}.items():
        folder = tmp_path_factory.mktemp(name)
        report_of(Data.simulated(study, 56), folder)
        addresses[name] = (folder / "report.html").as_uri()
    return addresses


def test_long_names_and_wide_tables_stay_within_a_phones_width(browser, tmp_path):
    name = "a_hypothesis_with_a_name_that_is_wider_than_any_phone"
    report = Report(name)
    for write in (report.warning, report.section, report.subsection, report.text, report.note):
        write(name)
    report.table(pd.DataFrame({"test": [name], "p": [0.5]}), f"The estimate (tables/{name})")
    for word in ("WWWWWWWWWWWW", "推薦推薦推薦推薦", "-123456.789"):
        for count in range(1, 16):
            report.table(pd.DataFrame([[word] * count + [0.5]]), f"{count} of {word}")
    report.write(tmp_path / "report.html")

    for window in (PHONE, LAPTOP):
        page = browser.new_page(**window)
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate(HIDDEN_CELLS) == []
        assert page.evaluate("document.documentElement.scrollWidth") == window["viewport"]["width"]


@pytest.mark.parametrize("window", [PHONE, LAPTOP], ids=["phone", "laptop"])
@pytest.mark.parametrize("study", ["courses", "jokes"])
def test_no_table_hides_a_value(browser, reports, study, window):
    page = browser.new_page(**window)
    page.goto(reports[study])
    assert page.evaluate(HIDDEN_CELLS) == []
    assert page.locator("td[data-header='p']").count() > 20
    assert page.evaluate("document.documentElement.scrollWidth") == window["viewport"]["width"]
    # On a laptop the tests stay tables, and on a phone each value has its header above it.
    assert page.locator("thead").first.is_visible() == (window is LAPTOP)


@pytest.mark.parametrize("study", ["courses", "jokes"])
def test_the_result_is_on_the_first_screen(browser, reports, study):
    page = browser.new_page(**LAPTOP)
    page.goto(reports[study])
    last = page.locator(".finding").last.bounding_box()
    assert page.locator(".finding").count() >= 4 and last["y"] + last["height"] <= 800


def test_details_open_by_link_by_keyboard_and_in_print(browser, reports):
    page = browser.new_page(**LAPTOP, java_script_enabled=False)
    page.goto(reports["courses"])
    headings, last_table = page.locator("h3[id]"), page.locator("table").last
    assert not headings.last.is_visible() and not last_table.is_visible()
    page.locator(".headlines a").last.click()
    assert headings.last.is_visible() and 0 <= headings.last.bounding_box()["y"] < 800
    page.locator("summary").last.press("Enter")
    assert last_table.is_visible()
    page.locator("summary").last.press("Enter")
    assert not last_table.is_visible()
    page.emulate_media(media="print")
    assert last_table.bounding_box()["y"] > page.locator("summary").last.bounding_box()["y"]
    assert page.locator("details").last.bounding_box()["height"] > 800
