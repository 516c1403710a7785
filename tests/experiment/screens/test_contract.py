"""What every screen promises, checked on each page of its example and in every cell."""

import json
from copy import deepcopy

import pytest
from playwright.sync_api import sync_playwright

from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import ACTIVE, COMPLETED
from recommender_core.experiment.run import Memory, Run
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.experiment.step_types import screen_types
from tests.experiment.screens.examples import EXAMPLES, SECRETS, load_example
from tests.support.browsing import PHONE, launch, serious_violations
from tests.support.studies import ROOT, START, Walk

RENDERER = Renderer(ROOT, lambda *_: "data:,")
OPTIONAL_FIELDS = ("step", "confirm", "ms_")


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return {
        name: load_example(example, tmp_path_factory.mktemp("example") / "example")
        for name, example in EXAMPLES.items()
    }


@pytest.fixture(params=EXAMPLES)
def study(request, studies):
    return studies[request.param]


@pytest.fixture(scope="module")
def phone():
    with sync_playwright() as playwright:
        yield launch(playwright).new_context(**PHONE).new_page()


def pages_of(study, language="en"):
    """A walk that stands on each page in turn."""
    for cell in cells_of(study.factors):
        walk = Walk(study, language=language, **cell)
        while walk.person.status == ACTIVE:
            yield walk
            walk.submit()
        assert walk.person.status == COMPLETED


def html_of(walk):
    return RENDERER.screen(walk.procedure, walk.run)


def test_every_screen_has_an_example(studies):
    used = {
        screen.type for study in studies.values() for screen in Procedure(study).sequence.screens
    }
    assert used == set(screen_types())


def test_the_simulated_answer_is_accepted_and_fills_the_fields_of_the_page(study):
    for walk in pages_of(study):
        html = html_of(walk)
        assert [name for name in walk.answers() if f'name="{name}"' not in html] == []


def test_a_refusal_changes_nothing(study):
    for walk in pages_of(study):
        before, valid = deepcopy(walk.run), walk.answers()
        for name in (name for name in valid if not name.startswith(OPTIONAL_FIELDS)):
            with pytest.raises(Invalid) as refusal:
                walk.procedure.submit(walk.run, valid | {name: "?" * 20_000}, START, lambda _: {})
            assert walk.run == before
        shown = RENDERER.screen(walk.procedure, walk.run, valid, refusal.value.complaints)
        assert 'id="problems"' in shown


def test_no_page_takes_the_token_of_an_earlier_one(study):
    """The server stores a submission only if it has the current token, so a replay is void."""
    seen = [(walk, walk.run.token) for walk in pages_of(study)]
    assert len(set(seen)) == len(seen)
    assert all((walk, walk.run.token) not in seen for walk, _ in seen)


def test_a_reload_shows_the_same_also_after_a_restart(study):
    restarted = Procedure(study)
    for walk in pages_of(study):
        stored = Run(
            deepcopy(walk.person),
            Memory.from_stored(json.loads(json.dumps(walk.run.memory.to_stored()))),
        )
        first = html_of(walk)
        assert html_of(walk) == first
        assert restarted.is_prepared(stored)
        assert RENDERER.screen(restarted, stored) == first


def test_no_level_is_in_a_page_or_its_address(study):
    hosts = {}
    for walk in pages_of(study):
        assert [secret for secret in SECRETS if secret in html_of(walk)] == []
        assert hosts.setdefault(walk.person.screen, walk.screen.host) == walk.screen.host


@pytest.mark.outside
def test_the_page_passes_axe_fits_a_phone_and_preselects_nothing(study, phone):
    walk = next(walk for walk in pages_of(study, "de") if walk.screen.name == "tested")
    phone.goto("about:blank")  # Otherwise the last page's names stay, and no script runs.
    phone.set_content(html_of(walk))
    assert serious_violations(phone) == []
    assert phone.locator("input:checked").count() == 0
    assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
