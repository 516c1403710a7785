"""Write a study of films whose lists respond, and send actions as a page's script does."""

import json
import shutil
import uuid
from urllib.parse import urljoin

from recommender_core.experiment.records import Measurement
from tests.experiment.screens.examples import study_with
from tests.support.studies import ROOT, Walk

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
        self.address = urljoin(visitor.url, note.get("data-address"))
        self.step = visitor.tree.forms[0].fields["step"]
        self.redraws = int(note.get("data-redraws"))
        self.sender, self.count = uuid.uuid4().hex[:12], 0

    def action(self, kind, item="", value="", field=""):
        """Return the next action, without sending it."""
        self.count += 1
        given = {"kind": kind, "item": str(item), "value": str(value), "field": field}
        return given | {"sender": self.sender, "number": self.count}

    def post(self, *actions, **changes):
        request = {"step": self.step, "redraws": self.redraws, "actions": actions} | changes
        reply = self.client.post(self.address, json.dumps(request), timeout=60)
        if reply.status_code == 200:
            self.redraws = reply.json().get("redraws", self.redraws)
        return reply

    def send(self, *action, **parts):
        return self.post(self.action(*action, **parts))
