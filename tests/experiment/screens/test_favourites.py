"""The step `favourites`: its actions, its form with and without scripts, and what it stores."""

import json
from copy import deepcopy

import lxml.html
import pytest

from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import PILOT, Choice, Interaction, Measurement
from recommender_core.experiment.records import Recommendation as Recommended
from recommender_core.experiment.screens.parts.actions import Refused
from recommender_core.experiment.screens.parts.browsing import code_of
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.experiment.screens.examples import study_with, with_media
from tests.support.studies import ROOT, Walk

RENDERER = Renderer(ROOT, lambda *_: "data:,")
STEP = '{ type = "favourites", at_least = 2, at_most = 3, per_page = 3 }'
ITEMS = """item,title,title_de,popularity
decoy,Star Trek,,20
wars,Star Wars,Krieg der Sterne,90
matrix,"Matrix, The",,70
tag,<b>Up</b>,,10
heat,Heat,,80
jaws,Jaws,Der weiße Hai,30
alien,Alien,,60
"""


def write(folder, steps=(STEP,), items=ITEMS, tables=""):
    return study_with(folder, steps, tables, files={"items.csv": items, "model.npz": None})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return load_study(write(tmp_path_factory.mktemp("favourites") / "study"))


@pytest.fixture
def walk(study):
    return Walk(study).go_to("favourites")


def code(walk, item):
    return code_of(item, walk.person.seed)


def tick(walk, *items):
    for item in items:
        walk.act("tick", code(walk, item))
    return walk


def page_of(walk):
    return lxml.html.fromstring(RENDERER.screen(walk.procedure, walk.run))


def titles(walk):
    return [title.text_content() for title in page_of(walk).find_class("item-title")]


def send(walk, **fields):
    walk.rows += walk.procedure.submit(walk.run, fields, walk.now, lambda _: {})
    return walk


def field(walk, *items):
    return json.dumps({code(walk, item): "" for item in items})


def favourites(walk):
    return [row.item for row in walk.stored(Choice) if row.task == "favourite"]


def measures(walk):
    return {row.measure: row.value for row in walk.stored(Measurement)}


def log(walk):
    return [(row.action, row.item or row.text, row.value) for row in walk.stored(Interaction)]


def test_the_pages_go_by_popularity_and_show_no_id(walk):
    assert titles(walk) == ["Star Wars", "Heat", "Matrix, The"]
    assert titles(walk.act("browse", value=2)) == ["Alien", "Jaws", "Star Trek"]
    assert "decoy" not in RENDERER.screen(walk.procedure, tick(walk, "decoy").run)
    assert titles(walk.act("browse", value=3)) == ["<b>Up</b>"]


def test_without_popularity_they_go_by_the_catalogue(tmp_path):
    study = load_study(write(tmp_path, items=ITEMS.replace("popularity", "length")))
    assert titles(Walk(study).go_to("favourites")) == ["Star Trek", "Star Wars", "Matrix, The"]


def test_a_search_starts_on_its_first_page_and_is_logged_with_its_hits(walk):
    walk.act("browse", value=2).act("search", value=" STAR ")
    assert titles(walk) == ["Star Wars", "Star Trek"]
    assert titles(walk.act("search", value="<i>x")) == []
    assert "“<i>x”" in page_of(walk).get_element_by_id("results").text_content()
    assert titles(walk.act("search"))[1] == "Heat"
    searches = [("search", "STAR", 2), ("search", "<i>x", 0)]
    assert log(walk) == [("browse", None, 2), *searches, ("browse", None, 1)]


@pytest.mark.parametrize("query", ["weisse hai", "jaws"])
def test_a_translated_title_is_found_in_both_languages(study, query):
    walk = Walk(study, language="de").go_to("favourites")
    assert titles(walk.act("search", value=query)) == ["Der weiße Hai"]


@pytest.mark.parametrize(
    ("queries", "searches"),
    [
        ([], 0),
        (["s", "star", "Star Wa", "star wars"], 1),
        (["matirx", "mat", "matrix"], 1),
        (["star wars", "star", "star t", "star trek"], 2),
        (["heat", "", "heat", "jaws"], 3),
    ],
)
def test_typing_on_is_one_search(walk, queries, searches):
    for query in queries:
        walk.act("search", value=query)
    assert measures(send(tick(walk, "heat", "jaws"))) == {"searches": searches, "ticked": 2}


def test_ticks_are_kept_in_order_and_become_favourites(walk):
    tick(walk, "jaws", "heat", "heat", "wars").act("untick", code(walk, "heat"))
    page = page_of(walk)
    assert page.xpath("//*[@id='ticked']//bdi/text()") == ["Jaws", "Star Wars"]
    assert page.xpath("//input[@checked]/@data-label") == ["Star Wars"]
    assert [action for action, _, _ in log(walk)] == ["tick", "tick", "tick", "untick"]
    assert walk.run.profile.likes == ()
    send(walk, favourites="")  # A device that has not seen the ticks erases none.
    assert favourites(walk) == ["jaws", "wars"]
    assert walk.run.profile.favourites == walk.run.profile.likes == ("jaws", "wars")


def test_a_filled_form_wins_and_the_log_follows_it(walk):
    send(tick(walk, "jaws", "heat"), favourites=field(walk, "heat", "alien"))
    assert favourites(walk) == ["heat", "alien"]
    assert log(walk)[2:] == [("untick", "jaws", None), ("tick", "alien", None)]


def test_a_bad_action_changes_nothing(walk):
    before = deepcopy(tick(walk, "jaws", "heat", "wars").run)
    for action in [
        ("tick", code(walk, "alien")),
        ("untick", "jaws"),
        ("untick", code_of("jaws", walk.person.seed + 1)),
        ("search", "", "x" * 101),
        *(("browse", "", page) for page in (0, 4, "²", "")),
        ("like", code(walk, "jaws")),
    ]:
        with pytest.raises(Refused):
            walk.act(*action)
        assert walk.run == before


def test_a_bad_form_changes_nothing(walk):
    before = deepcopy(walk.run)
    too_many = field(walk, "jaws", "heat", "wars", "alien")
    for value in ["", field(walk, "jaws"), too_many, '{"jaws": 1, "heat": 1}', "[]", "[" * 9000]:
        with pytest.raises(Invalid):
            send(walk, favourites=value)
        assert walk.run == before


def test_without_scripts_each_button_sends_the_form_and_keeps_the_ticks(walk):
    def press(*boxes, **button):
        codes = "|".join(code(walk, item) for item in boxes)
        return send(walk, without_scripts="yes", boxes=codes, **button)

    assert titles(press("wars", "heat", browse="2"))[0] == "Alien"
    assert titles(press("alien", search="yes", query="star")) == ["Star Wars", "Star Trek"]
    assert len(titles(press(show_all="yes"))) == 3  # This also unticks Star Wars.
    press("heat", remove=code(walk, "alien"))
    with pytest.raises(Invalid):
        press("heat")
    assert favourites(walk) == []
    assert favourites(press("heat", "matrix")) == ["heat", "matrix"]
    assert (walk.person.screen, measures(walk)["searches"]) == ("exit", 1)


@pytest.mark.parametrize("acts", [True, False])
def test_a_simulated_person_ticks_enough_with_and_without_actions(study, acts):
    for seed in range(8):
        walk = Walk(study, seed)
        walk.acts = acts
        ticks = [item for action, item, _ in log(walk.finish()) if action == "tick"]
        assert ticks == favourites(walk) and len(ticks) in (2, 3)


def test_favourites_shape_the_list_and_are_not_in_it(tmp_path):
    steps = [STEP, '{ type = "list", length = 5 }']
    study = load_study(study_with(tmp_path, steps, '[recommenders]\nown = { type = "logit" }'))

    def listed(*items):
        walk = send(tick(Walk(study).go_to("favourites"), *items)).finish()
        return [row.item for row in walk.stored(Recommended)]

    first = listed(*study.catalogue.pool("elicitation")[:2])
    assert first != listed(*study.catalogue.pool("elicitation")[2:4])
    assert not set(first[:3]) & set(listed(*first[:3]))


def test_the_pilot_has_the_step_also_if_its_limits_depend_on_a_level(tmp_path):
    step = '{ type = "favourites", at_most = 2, at_least = { by = "size", few = 1, more = 2 } }'
    tables = 'recommenders.own.type = "logit"\nfactors.size = ["few", "more"]'
    folder = study_with(tmp_path, [step, '{ type = "list" }'], tables, files={"model.npz": None})
    walk = Walk(load_study(folder)).finish()
    assert walk.person.mode == PILOT and len(favourites(walk)) >= 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("at_least = 4, at_most = 3", "`at_most` is 3, but `at_least` is 4"),
        ("at_least = 12", "leaves people no choice"),
        ("listen = 2", "no sound or video"),
    ],
)
def test_check_refuses_settings_that_cannot_work(tmp_path, settings, message):
    folder = study_with(tmp_path, [f'{{ type = "favourites", {settings} }}'], files=with_media())
    (problem,) = inspect_study(folder)[1]
    assert message in str(problem)
