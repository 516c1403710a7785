"""A slip of the finger must not screen someone out, and the question about it gives no hint."""

import pytest
from bs4 import BeautifulSoup

from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import ACTIVE, SCREENED_OUT, Answer, Event
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.study import load_study
from tests.experiment.screens.examples import QUESTIONNAIRES, on_a_basic_page, study_with
from tests.support.studies import ROOT, Walk

RENDERER = Renderer(ROOT, str)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    person = QUESTIONNAIRES["person"].replace("minimum = 18", "minimum = 0\nscreen_out_below = 18")
    files = {"questionnaires/person.toml": person + 'screen_out = ["dog"]'}
    folder = study_with(tmp_path_factory.mktemp("s") / "s", ['{ type = "choices" }'], files=files)
    settings, assign = folder / "study.toml", '{ type = "assign" }'
    asked_first = f'{{ type = "questions", ask = "person" }}, {assign}'
    settings.write_text(settings.read_text().replace(assign, asked_first))
    return load_study(folder)


def page_after(walk, **typed):
    with pytest.raises(Invalid) as refusal:
        walk.submit(**typed)
    values = walk.answers() | typed
    html = RENDERER.screen(walk.procedure, walk.run, values, refusal.value.complaints)
    return BeautifulSoup(html, "html.parser")


def hidden_fields(page):
    return {field["name"]: field["value"] for field in page("input", type="hidden")}


def events_of(walk):
    return [(e.event, e.term) for e in walk.stored(Event) if e.event not in ("submitted", "away")]


def test_a_slip_can_be_corrected(study):
    walk = Walk(study).submit()
    page = page_after(walk, q1="3", q2="cat")
    walk.submit(**hidden_fields(page), q1="30", q2="cat")
    assert (walk.person.status, walk.stored(Answer)[0].value) == (ACTIVE, 30)
    assert events_of(walk) == [("asked_to_check", None)]


@pytest.mark.parametrize("age", ["3", "16"])
def test_the_second_answer_is_final_and_only_the_reason_is_kept(study, age):
    walk = Walk(study).submit()
    walk.submit(**hidden_fields(page_after(walk, q1="3", q2="cat")), q1=age, q2="cat")
    assert (walk.person.status, walk.stored(Answer), walk.run.memory.answers) == (
        SCREENED_OUT,
        [],
        {},
    )
    assert (SCREENED_OUT, "age") in events_of(walk)


def test_the_request_repeats_every_answer_and_marks_none(study):
    for age, pet in (("3", "Cat"), ("30", "Dog")):
        page = page_after(Walk(study).submit(), q1=age, q2=pet.lower())
        listed = [" ".join(entry.text.split()) for entry in page.select("#problems li")]
        assert listed == [f"Your age {age}", f"Your pet {pet}"]
        assert not page.select(".error, [data-invalid]")
        assert "18" not in page.main.get_text()


def test_another_refusal_does_not_use_up_the_question(study):
    walk = Walk(study).submit()
    page = page_after(walk, q1="3", q2="")
    assert page_after(walk, **hidden_fields(page), q1="3", q2="cat").select("#problems li")


def test_a_basic_page_cannot_ask_and_so_goes_on(study):
    walk = on_a_basic_page(Walk(study).submit())
    assert walk.submit(q1="3").person.status == SCREENED_OUT
