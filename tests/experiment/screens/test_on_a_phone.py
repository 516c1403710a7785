"""Every screen's example is accessible on a phone, in German, whose texts are the longer ones."""

import pytest
from playwright.sync_api import sync_playwright

from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.procedure.rendering import Renderer
from tests.experiment.screens.examples import EXAMPLES, load_example
from tests.support.browsing import PHONE, launch, serious_violations
from tests.support.studies import ROOT, Walk

pytestmark = pytest.mark.outside
RENDERER = Renderer(ROOT, lambda *_: "data:,")


@pytest.fixture(scope="module")
def phone():
    with sync_playwright() as playwright:
        yield launch(playwright).new_context(**PHONE).new_page()


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_page_passes_axe_fits_a_phone_and_preselects_nothing(tmp_path, phone, example):
    study = load_example(EXAMPLES[example], tmp_path / "example")
    walk = Walk(study, language="de", **cells_of(study.factors)[0])
    while walk.screen.name != "tested":
        walk.submit()
    phone.goto("about:blank")  # Otherwise the last page's names stay, and no script runs.
    phone.set_content(RENDERER.screen(walk.procedure, walk.run))
    assert serious_violations(phone) == []
    assert phone.locator("input:checked").count() == 0
    assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
