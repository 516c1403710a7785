"""Write a study of films whose lists respond, and send actions as a page's script does."""

import json
import shutil
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urljoin

import requests

from recommender_core.experiment.records import Measurement
from tests.experiment.screens.examples import study_with
from tests.support.studies import ROOT, Walk
from tests.support.visitor import Visitor

FILMS = ROOT / "designs" / "common"
TUNING = (ROOT / "designs/control/questionnaires/tuning.toml").read_text("utf-8")
"""This questionnaire has the slider `wanted_variety` as q1, and the boxes `wanted_genres` as q2."""
RECOMMENDERS = """
[recommenders]
plain = { type = "logit" }
popular = { type = "popular" }
steered.type = "logit"
steered.only = { genres = { answer = "wanted_genres" } }
steered.rerank = { type = "diversity", weight = { answer = "wanted_variety" } }
"""
CHOICES = '{ type = "choices", sets = 3 }'
STEERED = 'type = "list", recommender = "steered", controls = "tuning"'
PLAIN = 'type = "list", recommender = "plain"'


def film_study(folder, steps, tables="", files=None):
    """Write a study of the demo's films, with their model and covers, and return its folder."""
    own = {name: (FILMS / name).read_bytes() for name in ("items.csv", "model.npz")}
    recommenders = RECOMMENDERS
    if "tuning" in str(steps):
        own["questionnaires/tuning.toml"] = TUNING
    else:
        recommenders = recommenders.partition("steered")[0]
    tables = f'{recommenders}\n[card]\nfacts = ["year", "genres"]\n{tables}'
    study_with(folder, steps, tables, files=own | (files or {}))
    shutil.copytree(FILMS / "images", folder / "images", dirs_exist_ok=True)
    return folder


def on_page(study, name):
    """Return a walk that has come to this page, and from there on takes only the test's actions."""
    walk = Walk(study).go_to(name)
    walk.acts, walk.rows = False, []
    return walk


def listed(walk):
    """Return the items that stand on the walk's page."""
    screen, visit = walk.procedure.at(walk.run)
    return screen.listed_items(visit)


def measured(walk, measure):
    """Return the values of a measure that the walk has stored, by item."""
    return {row.item: row.value for row in walk.stored(Measurement) if row.measure == measure}


class Script:
    """A Script sends actions from the page that a Visitor has open, as one sender."""

    def __init__(self, visitor):
        note = visitor.tree.get_element_by_id("action-note")
        self.client = visitor.client
        self.address = urljoin(visitor.url, note.get("data-url"))
        self.step = visitor.tree.forms[0].fields["step"]
        self.redraws = int(note.get("data-redraws"))
        self.sender, self.count = uuid.uuid4().hex[:12], 0

    def action(self, kind, item="", value="", field=""):
        """Return the next action, without sending it."""
        self.count += 1
        given = {"kind": kind, "item": str(item), "value": str(value), "field": field}
        return given | {"sender": self.sender, "count": self.count}

    def post(self, *actions, **changes):
        request = {"step": self.step, "redraws": self.redraws, "actions": actions} | changes
        reply = self.client.post(self.address, json.dumps(request), timeout=60)
        if reply.status_code == 200:
            self.redraws = reply.json().get("redraws", self.redraws)
        return reply

    def send(self, *action, **parts):
        return self.post(self.action(*action, **parts))


def actions_after_a_kill(server, study, seconds=0.0):
    """Kill the server while six people like and dislike the first item of the study's first list.

    After the restart, each sends their unanswered action again, as a browser does. Return how many
    actions were acknowledged before the kill, and how many were lost and doubled.
    """
    session = server.open_session(study, 6)
    people = [Visitor(server.room_link(study, f"{session}-{n}")) for n in range(6)]
    scripts = {person.code: Script(person.go_to("Suggestions")) for person in people}
    sent, acknowledged = {}, Counter()

    def work(code):
        with suppress(requests.RequestException):
            for count in range(1, 91):  # This stays within a person's allowance.
                action = scripts[code].action("react", 1, ("like", "dislike")[count % 2])
                sent[code] = action | {"ms": count}
                assert scripts[code].post(sent[code]).status_code == 200
                acknowledged[code] = count

    def stored():
        rows = [row for row in server.table("interactions", session) if "like" in row["action"]]
        return Counter((row["participant"], int(row["response_ms"])) for row in rows)

    with ThreadPoolExecutor(6) as pool:
        working = [pool.submit(work, code) for code in scripts]
        while acknowledged.total() < 30 and not all(job.done() for job in working):
            time.sleep(0.002)
        time.sleep(seconds)
        server.kill()
    for job in working:
        job.result()
    server.start()
    survived = stored()
    promised = {(code, count + 1) for code in scripts for count in range(acknowledged[code])}
    for code, action in sent.items():
        assert scripts[code].post(action).status_code == 200
    in_the_end = stored()
    retried = {(code, action["ms"]) for code, action in sent.items()}
    lost = len(promised - survived.keys()) + len(retried - in_the_end.keys())
    return acknowledged.total(), lost, in_the_end.total() - len(in_the_end)
