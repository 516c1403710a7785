import pandas as pd

from recommender_core.files.reports.report import Report
from tests.support.browsing import PHONE


def test_long_names_keep_a_report_within_a_phones_width(browser, tmp_path):
    name = "a_hypothesis_with_a_name_that_is_wider_than_any_phone"
    report = Report(name)
    for write in (report.warning, report.section, report.subsection, report.text, report.note):
        write(name)
    report.table(pd.DataFrame({"test": [name], "p": [0.5]}), f"The estimate (tables/{name})")
    report.write(tmp_path / "report.html")

    page = browser.new_page(**PHONE)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
