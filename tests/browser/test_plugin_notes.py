"""The manual's plug-in asks a mock of a language model, while the participant waits."""

import json
import re
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.description import Description
from recommender_core.study import load_study
from tests.experiment.screens.examples import study_with
from tests.study.test_describing import described
from tests.support.browsing import serious_violations
from tests.support.server import Server
from tests.support.studies import ROOT, edit_toml
from tests.support.visitor import Visitor

MANUAL = (ROOT / "docs/plugins.md").read_text("utf-8").partition("## Asking a language model")[2]
BLOCKS = dict(re.findall(r"```(toml|python)\n(.*?)```", MANUAL, re.S))
KEY = "a-key-for-the-mock"
MARKUP = '<img src=x> **bold** & "{match}"'


class LanguageModel(ThreadingHTTPServer):
    """This mock notes each request, and answers with the last line of its prompt."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ChatCompletions)
        self.requests = []
        self.may_answer = threading.Event()
        self.finish_reason = "stop"
        url = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY, "NO_PROXY": "127.0.0.1"}


class ChatCompletions(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append(f"{self.path}\n{self.headers}{body}")
        self.server.may_answer.wait(60)
        question = json.loads(body)["messages"][0]["content"].splitlines()[-1]
        message = {"role": "assistant", "content": f"{MARKUP}\n{question}"}
        choice = {"index": 0, "message": message, "finish_reason": self.server.finish_reason}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def running_model():
    with LanguageModel() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        yield model
        model.shutdown()


@pytest.fixture
def model(running_model, monkeypatch):
    running_model.requests.clear()
    running_model.may_answer.set()
    running_model.finish_reason = "stop"
    for name, value in running_model.environment.items():
        monkeypatch.setenv(name, value)
    return running_model


def manuals_study(folder):
    steps = ['{ type = "choices", sets = 2 }', '{ type = "list" }']
    arm = '[recommenders]\nbase = { type = "logit" }'
    study_with(folder, steps, arm, files={"plugins/why.py": BLOCKS["python"]})
    declared = tomllib.loads(BLOCKS["toml"])
    step = {f"steps.3.{key}": value for key, value in declared["steps"][0].items()}
    edit_toml(folder / "study.toml", {"factors": declared["factors"], **step})
    return folder


@pytest.fixture(scope="module")
def folder(project):
    return manuals_study(project / "studies/why")


@pytest.fixture(scope="module")
def server(project, folder, running_model):
    with Server(project, **running_model.environment) as running:
        assert running_model.requests == []
        yield running


@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_waiting_page_leads_to_the_notes(server, browser, model, has_scripts):
    language = "en" if has_scripts else "de"
    session = server.open_session("why", force_explanation="written", language=language)
    link = server.room_link("why", f"panel-id-{language}")
    person = Visitor(link).go_to("Choices")
    person.waits = False
    model.may_answer.clear()
    person.submit()

    page = browser.new_context(java_script_enabled=has_scripts).new_page()
    page.goto(person.url)
    assert page.inner_text("h1") == ("One moment, please" if has_scripts else "Einen Moment, bitte")
    assert not has_scripts or not serious_violations(page)
    model.may_answer.set()
    page.locator(".note").first.wait_for()
    notes, titles = (page.locator(part).all_inner_texts() for part in (".note", ".item-title"))
    assert len(notes) == 3
    for note, title in zip(notes, titles, strict=True):
        assert note.startswith(MARKUP) and note.endswith(title)
        assert ("German" in note) == (language == "de")

    person.open(person.url)
    person.finish()
    assert [row["note"] for row in server.table("recommendations", session)] == notes
    assert len(model.requests) == 3
    for request in model.requests:
        assert f"Bearer {KEY}" in request and "YOUR-MODEL" in request
        assert "panel-id" not in request and person.code not in request


def test_half_an_answer_pauses_only_those_who_would_read_it(server, model):
    model.finish_reason = "length"
    for level, status in (("written", 503), ("fixed", 200)):
        server.open_session("why", force_explanation=level)
        person = Visitor(server.room_link("why", level)).go_to("Choices").submit()
        assert person.response.status_code == status
    assert len(model.requests) <= 3


def test_no_command_makes_many_calls_unasked(recstudy, folder, model, tmp_path):
    checked = recstudy("check", folder)
    assert checked.status == 0 and "uses the network" in checked.out, checked.out
    assert len(model.requests) == 3

    simulate = "simulate", folder, "--out", tmp_path / "simulated", "--participants", 100
    refused = recstudy(*simulate)
    assert refused.status == 1 and "about 100 calls" in refused.err
    assert len(model.requests) == 3 + 2 * 3
    stood_in = recstudy(*simulate, "--plugins", "stand-in")
    assert stood_in.status == 0 and "was not called" in stood_in.out
    assert len(model.requests) == 3 + 2 * 3


def test_the_function_is_part_of_the_study(tmp_path, model):
    folder = manuals_study(tmp_path / "why")
    study = load_study(folder)
    design, _, _ = described(Description.of(study))
    assert "plugins/why.py:explain (with model = “YOUR-MODEL”)" in design
    (folder / "plugins/why.py").write_text(BLOCKS["python"].replace("short", "long"))
    assert load_study(folder).fingerprint != study.fingerprint


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("plugins/why.py:other", "", "has no function `other`"),
        ("why.py:explain", "", "outside the study's folder plugins/"),
        (3, "", "Name a plug-in by file and function"),
        ("plugins/why.py:explain", 'steps.list.note.written = "Neu"', "nobody sees"),
    ],
)
def test_a_faulty_note_is_an_error(tmp_path, model, name, text, message):
    folder = manuals_study(tmp_path / "why")
    edit_toml(folder / "study.toml", {"steps.3.note.written.from": name})
    (folder / "texts").mkdir()
    (folder / "texts/de.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_study(folder)
