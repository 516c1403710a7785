"""No name that a researcher chose reaches the browser before the last page."""

import re

import pytest
from bs4 import BeautifulSoup

from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import ACTIVE, Answer, Choice
from recommender_core.study import load_study
from tests.experiment.screens.examples import on_a_basic_page, study_with
from tests.support.studies import ROOT, Walk, edit_toml

RENDERER = Renderer(ROOT, lambda *_: "data:,")
QUESTION = """
[[questions]]
name = "secret_{name}"
type = "choice"
text = "Which?"
options = {{ secret_wrong = "This", secret_correct = "That" }}
"""
OWN_PAGE = """
<fieldset><legend>Which?</legend>
<input type="radio" name="secret_own" id="secret_correct" value="secret_correct">
<label for="secret_correct">That</label>
<label><input type="radio" name="secret_own" value="secret_wrong"> This</label>
</fieldset>
<label for="secret_select">Which?</label>
<select name="secret_select" id="secret_select">
<option value=""><option value="secret_wrong">This<option value="secret_correct">That
</select>
"""
STEPS = {
    "questions": 'ask = "secret_asked"',
    "quiz": 'ask = "secret_quiz"',
    "page": 'template = "secret_page", ask = ["secret_own", "secret_select", "secret_rest"]',
    "text": 'text = "A {secret_term}.", terms.secret_term = { text = "word", tooltip = "Speech" }',
    "practice": "options = 2",
    "choices": "sets = 1",
    "list": 'length = 2, pick = true, ask_each = "secret_item"',
    "ranking": "random = 3",
    "compare": 'lists = ["secret_one", "secret_two"], length = 2, ask_each = "secret_each"',
    "price": 'items = 2, ask_each = "secret_priced"',
    "ratings": "initial = 2",
}
TABLES = """
[recommenders]
secret_one = { type = "random" }
secret_two = { type = "random" }

[factors]
recommender = ["secret_one", "secret_two"]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    names = ("asked", "quiz", "own", "select", "rest", "item", "each", "priced")
    files = {f"questionnaires/secret_{n}.toml": QUESTION.format(name=n) for n in names}
    files["questionnaires/secret_quiz.toml"] += 'expected = "secret_correct"'
    items = "item,title\n" + "".join(f"secret_{number},Title {number}\n" for number in range(60))
    files |= {"pages/secret_page.html": OWN_PAGE, "items.csv": items, "model.npz": None}
    steps = [f'{{ name = "secret_{t}_step", type = "{t}", {more} }}' for t, more in STEPS.items()]
    folder = study_with(tmp_path_factory.mktemp("s") / "s", steps, TABLES, files=files)
    edit_toml(folder / "study.toml", {"languages": ["en"]})
    return load_study(folder)


def page_of(walk, values=None):
    return BeautifulSoup(RENDERER.screen(walk.procedure, walk.run, values), "html.parser")


def value_labelled(page, text, field):
    """What a browser sends for the option with this label."""
    for option in page.select(f"select[name={field}] option"):
        if option.find(string=True, recursive=False) and option.contents[0].strip() == text:
            return option["value"]
    for radio in page.select(f"input[name={field}]"):
        label = radio.find_parent("label") or page.find("label", attrs={"for": radio["id"]})
        if label.text.strip() == text:
            return radio["value"]
    raise AssertionError(f"No option reads {text}")


def test_no_page_holds_a_name(study):
    for cell in cells_of(study.factors):
        walk = Walk(study, **cell)
        while walk.person.status == ACTIVE:
            assert re.findall(r"secret\w*", str(page_of(walk))) == [], walk.person.screen
            walk.submit()


@pytest.mark.parametrize("is_basic", [False, True])
def test_what_was_picked_is_stored_under_its_name(study, is_basic):
    walk = Walk(study)
    wanted = {"questions": ["This"], "quiz": ["That"], "page": ["That", "This", "That"]}
    for step, labels in wanted.items():
        walk.go_to(f"secret_{step}_step")
        page = page_of(on_a_basic_page(walk) if is_basic else walk)
        sent = {f"q{n}": value_labelled(page, text, f"q{n}") for n, text in enumerate(labels, 1)}
        # The browser's draft holds the names, so a reload must show the same values.
        assert all("secret" in value for value in sent.values()) == is_basic
        assert len(page_of(walk, sent).select("input[checked], option[selected]")) == len(sent)
        walk.submit(**sent)
    stored = [answer.text.removeprefix("secret_") for answer in walk.stored(Answer)]
    assert stored == ["wrong", "correct", "correct", "wrong", "correct"]

    walk.go_to("secret_choices_step")
    page = page_of(on_a_basic_page(walk) if is_basic else walk)
    third = page.select(".option")[2]
    walk.submit(choice_1=third.input["value"])
    picked = [row.item for row in walk.stored(Choice) if row.chosen][-1]
    assert third.text.strip() == picked.replace("secret_", "Title ")


def test_an_item_whose_id_looks_like_a_neutral_value_is_not_taken_for_another(tmp_path):
    items = "item,title\n" + "".join(f"option-{n},Title {n}\n" for n in range(1, 9))
    files = {"items.csv": items, "model.npz": None}
    study = load_study(study_with(tmp_path, ['{ type = "choices", sets = 1 }'], files=files))
    for place in range(4):
        walk = Walk(study).submit()
        option = page_of(walk).select(".option")[place]
        walk.submit(choice_1=option.input["value"])
        assert [row.position for row in walk.stored(Choice) if row.chosen] == [place + 1]
