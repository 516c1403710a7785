"""A template that the researcher has written, as a page of the study."""

import io

import pytest
from bs4 import BeautifulSoup
from PIL import Image

from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Answer
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.experiment.screens.examples import study_with, with_media
from tests.support.studies import ROOT, Walk

RENDERER = Renderer(ROOT, lambda study, name: f"/shown/{name}")
STEP = '{ type = "page", template = "own", ask = ["person", "liking"] }'


def folder_with(tmp_path, html, step=STEP, **files):
    image = io.BytesIO()
    Image.new("RGB", (4, 4)).save(image, "png")
    own = {"pages/own.html": html, "images/map.png": image.getvalue()}
    own |= {f"pages/{name}.css": text for name, text in files.items()}
    return study_with(tmp_path / "study", [step], files=with_media() | own)


def page_of(walk, *refusal):
    return BeautifulSoup(RENDERER.screen(walk.procedure, walk.run, *refusal), "html.parser")


def test_own_controls_placed_questions_and_the_rest_are_one_form(tmp_path):
    html = """{{ question("suits") }} <!-- {{ question("like") }} -->
    <select name="pet"><option value=""><option value="cat">A cat<option value="dog">A dog</select>
    <label>Years <input name="age"></label>"""
    walk = Walk(load_study(folder_with(tmp_path, html))).go_to("page")
    shown = [control["name"] for control in page_of(walk).select(".question [name]")]
    assert list(dict.fromkeys(shown)) == ["q4", "q2", "q1", "q3"]

    typed = walk.answers() | {"q1": '"><b>7', "q2": "option-2"}
    with pytest.raises(Invalid) as refusal:
        walk.submit(**typed)
    refused = page_of(walk, typed, refusal.value.complaints)
    assert refused.select_one(".question:has(#error-q1) input")["value"] == '"><b>7'
    assert refused.select_one("option[selected]").text.strip() == "A dog"
    assert refused.select_one("#problems a").text == "Your age"

    walk.submit(q1="40", q2="cat", q3="1", q4="5")
    stored = {answer.question: answer.value or answer.text for answer in walk.stored(Answer)}
    assert stored == {"age": 40, "pet": "cat", "like": 1, "suits": 5}


def test_texts_stay_text_and_files_get_their_address(tmp_path):
    step = '{ type = "page", template = "pages/own.html", texts.items = "<i>{{ 1 }}</i>" }'
    html = """<h2>{{ texts.items }}</h2><img src="images/map.png" alt="A map">
    <style>{% include "look.css" %}</style><a href="https://example.org">More</a>"""
    folder = folder_with(tmp_path, html, step, look="h2 > b { background: url('map.png') }")
    page = page_of(Walk(load_study(folder)).go_to("page")).select_one(".own")
    assert page.h2.text == "<i>{{ 1 }}</i>"
    assert page.img["src"] == "/shown/map.png"
    assert page.style.text == 'h2 > b { background: url("/shown/map.png") }'
    assert page.a["target"] == "_blank"


def test_the_fingerprint_covers_what_is_shown_and_a_loaded_study_ignores_the_disk(tmp_path):
    html = '<img src="map.png" alt="">\n<style>{% include "look.css" %}</style>'
    folder = folder_with(tmp_path, html, look="", unused="")
    study = load_study(folder)
    (folder / "pages/unused.css").write_text("p {}")
    (folder / "pages/own.html").write_bytes(html.replace("\n", "\r\n").encode())
    seen = [load_study(folder).fingerprint]
    assert seen == [study.fingerprint]
    for name in ("pages/own.html", "pages/look.css", "images/map.png"):
        with (folder / name).open("ab") as file:
            file.write(b"edited")
        seen.append(load_study(folder).fingerprint)
    assert len(set(seen)) == 4
    assert "edited" not in str(page_of(Walk(study).go_to("page")))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_template_saved_by_notepad_reads_the_same(tmp_path, encoding):
    walk = Walk(load_study(folder_with(tmp_path, "Größe".encode(encoding)))).go_to("page")
    assert page_of(walk).select_one(".own").text == "Größe"


FAULTS = {
    "<p>\n{% if %}": "pages/own.html, line 2: This is no valid Jinja",
    "\n\n{{ player.age }}": "line 3: 'player' is undefined. A template knows language",
    '{{ question("agee") }}': "Did you mean `age`?",
    '{{ question("age") }}<input name="age">': "`age` is placed twice",
    '{{ item("i99") }}': "`i99` is not an ID in items.csv",
    "{{ texts.hello }}": "`hello` is not among the step's `texts`",
    '{% include "../study.toml" %}': "`../study.toml` is not a file in",
    '{% include "own.html" %}': "without end",
    "Größe".encode("latin-1"): "is not in UTF-8",
    "<html><body>Hello</body></html>": "Write only what goes inside the page",
    "<button>Next</button>": "The page has its own button",
    '<input name="email">': "`email` is no question, so its answer would be lost",
    '<input type="radio" name="pet" value="fish">': "`fish` is no answer to `pet`",
    '<input type="checkbox" name="pet" value="cat">' * 2: "`pet` takes one answer",
    '<p onclick="go()">': "call addEventListener",
    '<img src="gone.png" alt="">': "The image `gone.png` is missing",
    '<audio src="media/gone.mp3"></audio>': "The audio file `gone.mp3` is missing",
    '<img src="https://example.org/a.png" alt="">': "no request to another host",
    '{% if language == "de" %}<img src="//example.org/a.png">{% endif %}': "another host",
    '<video><source src="https://example.org/a.mp4"></video>': "another host",
    "<style>@import 'https://example.org/a.css';</style>": "another host",
    '<p style="background: URL( https://example.org/a.png )">': "another host",
    '<script>fetch("https://example.org/a")</script>': "names the host example.org",
    '<script src="https://example.org/a.js"></script>': "load no script from an address",
    '<link rel="stylesheet" href="a.css">': "Put the file into pages/",
    '<iframe src="https://example.org"></iframe>': "embed no other page",
}


@pytest.mark.parametrize("html", FAULTS, ids=range(len(FAULTS)))
def test_check_names_a_fault_and_its_cure(tmp_path, html):
    study, problems, _ = inspect_study(folder_with(tmp_path, html))
    assert study is None
    assert FAULTS[html] in problems[0].message
    assert problems[0].place == "steps.page.template"


def test_check_warns_of_a_preselected_answer(tmp_path):
    _, _, warnings = inspect_study(folder_with(tmp_path, '<input type="range" name="age">'))
    assert any("`age` starts with an answer" in warning.message for warning in warnings)


@pytest.mark.parametrize(
    "reader",
    [
        "<script>if (pick.value === 'dog') bark();</script>",
        "<style>[value=dog] {}</style>",
        '<p id="about-dog" hidden></p><script>reveal(`about-${pick.value}`);</script>',
    ],
)
def test_values_that_a_script_or_style_relies_on_stay_and_check_warns(tmp_path, reader):
    html = '<input type="radio" name="pet" value="cat"><input type="radio" name="pet" value="dog">'
    for number, question in enumerate((html, '{{ question("pet") }}')):
        study, _, warnings = inspect_study(folder_with(tmp_path / str(number), question + reader))
        page = page_of(Walk(study).go_to("page"))
        assert [radio["value"] for radio in page.select("[name=q2]")] == ["cat", "dog"]
        assert any("`dog`, an option of `pet`" in warning.message for warning in warnings)
