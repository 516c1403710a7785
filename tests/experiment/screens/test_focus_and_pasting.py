"""Focus and pasting are recorded only for those whose consent page said so."""

import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Event
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.experiment.screens.examples import study_with
from tests.support.studies import ROOT, Walk

STEPS = ['{ type = "questions", ask = "person" }']
NOTED = {"away": "2500", "pasted": "q1:900:12 other:950:3"}
TOLD = "whether you pasted text"


def html_of(walk):
    return Renderer(ROOT, str).screen(walk.procedure, walk.run)


def recorded(walk):
    events = (event for event in walk.stored(Event) if event.event in NOTED)
    return [(event.screen, event.event, event.term, event.amount) for event in events]


def test_the_consent_page_tells_even_with_an_own_text_and_is_not_recorded_itself(tmp_path):
    files = {"texts/en.toml": '[consent]\nbody = "My own words."'}
    walk = Walk(load_study(study_with(tmp_path / "s", STEPS, files=files)))
    assert TOLD in html_of(walk)
    assert recorded(walk.submit(**NOTED).submit(**NOTED)) == [
        ("questions", "away", None, 2.5),
        ("questions", "pasted", "age", 12),
        ("questions", "pasted", None, 3),
    ]


def test_switching_it_on_leaves_out_whoever_has_consented_already(tmp_path):
    before = load_study(study_with(tmp_path / "a", STEPS, "[quality]\nrecord = false"))
    after = load_study(study_with(tmp_path / "b", STEPS))
    assert before.fingerprint != after.fingerprint
    walk = Walk(before).submit()
    walk.procedure = Procedure(after)
    assert recorded(walk.submit(**NOTED)) == []


def test_a_rule_that_cannot_work_is_named(tmp_path):
    with pytest.raises(InputError, match="The flag `pasted` needs record = true"):
        load_study(study_with(tmp_path / "a", STEPS, '[quality]\nrecord=false\nexclude="pasted"'))
    folder = study_with(tmp_path / "b", STEPS, '[quality]\nexclude = "straight_lining"')
    assert any("excludes nobody" in warning.message for warning in inspect_study(folder)[2])
