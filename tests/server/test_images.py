"""A file's name may tell the condition, so no page holds one."""

import base64
import pickle
import re
import sqlite3

import pytest
import requests

from recommender_core.experiment.content.markdown import html_of
from tests.experiment.screens.examples import study_with
from tests.support.server import Server
from tests.support.studies import ROOT
from tests.support.visitor import Visitor

PICTURE = (ROOT / "docs/images/displays.png").read_bytes()
IMAGES = ("cover", "text", "tag", "style")
OWN_PAGE = """
<style>{% include "biased_arm.css" %}</style>
<img src="images/biased_arm_tag.png" alt="A chart">
<audio src="media/biased_arm.mp3"></audio>
{{ item("FIRST") }}
"""
STEPS = [
    '{ type = "text", text = "![A chart](images/biased_arm_text.png)" }',
    '{ type = "page", template = "biased_arm" }',
]


@pytest.fixture(scope="module")
def server(project):
    header, *rows = (ROOT / "studies/courses/items.csv").read_text("utf-8").splitlines()
    files = {f"images/biased_arm_{name}.png": PICTURE + name.encode() for name in IMAGES}
    files |= {
        "items.csv": "\n".join([f"{header},image", *(f"{r},biased_arm_cover.png" for r in rows)]),
        "pages/biased_arm.html": OWN_PAGE.replace("FIRST", rows[0].split(",")[0]),
        "pages/biased_arm.css": ".own { background: url(images/biased_arm_style.png) }",
        "media/biased_arm.mp3": (ROOT / "tests/experiment/screens/samples/tone.mp3").read_bytes(),
    }
    study_with(project / "studies/shown", STEPS, files=files)
    with Server(project) as running:
        yield running


def test_every_file_is_served_and_none_is_named(server):
    server.open_session("shown", 1)
    pages = "".join(html for _, html in Visitor(server.room_link("shown", "p")).finish().seen)
    assert "biased_arm" not in pages
    replies = [requests.get(server.url + path) for path in re.findall(r"/[\w/-]+\.png", pages)]
    assert {reply.content for reply in replies} == {PICTURE + name.encode() for name in IMAGES}
    for reply in replies:
        assert reply.headers["Content-Type"] == "image/png"
        again = requests.get(reply.url, headers={"If-None-Match": reply.headers["ETag"]})
        assert again.status_code == 304


def test_a_name_is_answered_only_for_the_open_pages_of_an_earlier_release(server, project):
    session = server.open_session("shown", 1)
    by_name = f"{server.url}/static/study-images/shown/biased_arm_text.png"
    assert requests.get(by_name).status_code == 404
    with sqlite3.connect(project / "db.sqlite3") as database:
        as_released = base64.b64encode(pickle.dumps({"mode": "experiment"})).decode()
        update = "UPDATE otree_session SET _vars = ? WHERE code = ?"
        database.execute(update, (as_released, session))
    database.close()
    assert requests.get(by_name).content == PICTURE + b"text"


def test_a_text_that_cannot_show_an_image_does_not_link_to_its_name():
    html = html_of(
        "![A chart](images/biased_arm.png), [this](biased_arm.mp3), <https://a.org/b.png>"
    )
    assert "biased_arm" not in html and "A chart" in html and 'href="https://a.org/b.png"' in html
