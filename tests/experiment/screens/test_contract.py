"""What every screen promises, checked on each page of its example and in every cell."""

import json
import re
from copy import deepcopy
from typing import NamedTuple

import pytest

from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import ACTIVE, COMPLETED
from recommender_core.experiment.run import Memory, Run
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.experiment.step_types import screen_types
from tests.experiment.screens.examples import EXAMPLES, SECRETS, load_example
from tests.support.studies import ROOT, START, Walk

RENDERER = Renderer(ROOT, lambda *_: "data:,")
OPTIONAL_FIELDS = ("step", "confirm", "ms_")


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return {
        name: load_example(example, tmp_path_factory.mktemp("example") / "example")
        for name, example in EXAMPLES.items()
    }


@pytest.fixture(scope="module", params=EXAMPLES)
def study(request, studies):
    return studies[request.param]


class SeenPage(NamedTuple):
    """A SeenPage is one page as one participant met it. Tests share it, and must not change it."""

    procedure: Procedure
    run: Run
    html: str
    answers: dict[str, str]


@pytest.fixture(scope="module")
def pages(study):
    """Return every page of every cell, as one participant in that cell met it."""
    seen = []
    for cell in cells_of(study.factors):
        walk = Walk(study, **cell)
        while walk.person.status == ACTIVE:
            html = RENDERER.screen(walk.procedure, walk.run)
            seen.append(SeenPage(walk.procedure, deepcopy(walk.run), html, walk.answers()))
            walk.submit()
        assert walk.person.status == COMPLETED
    return seen


def test_every_screen_has_an_example(studies):
    used = {
        screen.type for study in studies.values() for screen in Procedure(study).sequence.screens
    }
    assert used == set(screen_types())


def test_the_simulated_answer_is_accepted_and_fills_the_fields_of_the_page(pages):
    for page in pages:
        assert [name for name in page.answers if f'name="{name}"' not in page.html] == []


def test_every_player_on_the_page_is_one_whose_plays_are_stored(pages):
    for procedure, run, html, _ in pages:
        screen, visit = procedure.at(run)
        shown = set(re.findall(r'data-field="(played_\d+)"', html))
        assert shown == {player.field for player in screen.players(visit)}


def test_a_refusal_changes_nothing(pages):
    for procedure, before, _, valid in pages:
        run = deepcopy(before)
        for name in (name for name in valid if not name.startswith(OPTIONAL_FIELDS)):
            with pytest.raises(Invalid) as refusal:
                procedure.submit(run, valid | {name: "?" * 20_000}, START, lambda _: {})
            assert run == before
        assert 'id="problems"' in RENDERER.screen(procedure, run, valid, refusal.value.complaints)


def test_no_page_takes_the_token_of_an_earlier_one(study):
    """The server stores a submission only if it has the current token, so a replay is void."""
    for cell in cells_of(study.factors):
        walk = Walk(study, **cell)
        tokens = [walk.run.token]
        while walk.person.status == ACTIVE:
            tokens.append(walk.submit().run.token)
        assert len(set(tokens)) == len(tokens)


def test_a_reload_shows_the_same_also_after_a_restart(study, pages):
    restarted = Procedure(study)
    for procedure, run, html, _ in pages:
        memory = Memory.from_stored(json.loads(json.dumps(run.memory.to_stored())))
        stored = Run(deepcopy(run.person), memory)
        assert stored == run
        assert RENDERER.screen(procedure, run) == html
        assert restarted.is_prepared(stored)
        assert RENDERER.screen(restarted, stored) == html


def test_no_level_is_in_a_page_or_its_address(pages):
    hosts = {}
    for procedure, run, html, _ in pages:
        assert [secret for secret in SECRETS if secret in html] == []
        host = procedure.screen(run).host
        assert hosts.setdefault(run.person.screen, host) == host
