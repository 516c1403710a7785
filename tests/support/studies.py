"""Copy and edit the bundled studies, and take participants through them without a server."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import tomlkit

from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.screens.parts.actions import Action
from recommender_core.experiment.screens.parts.respondent import Respondent

ROOT = Path(__file__).parent.parent.parent
START = datetime(2030, 1, 1, tzinfo=UTC)
WITHOUT_HYPOTHESES = {"hypotheses": None, "measures": None}
"""These changes for `edit_toml` free a bundled study's design from its hypotheses and labels."""


def copy_study(name, target):
    """Copy a bundled study to the folder `target`, and return that folder."""
    return Path(shutil.copytree(ROOT / "studies" / name, target))


def edit_toml(path, changes):
    """Change a TOML file's settings by their dotted keys. The value None removes a setting."""
    document = tomlkit.parse(path.read_text("utf-8")).unwrap()
    for dotted, value in changes.items():
        *parents, key = dotted.split(".")
        section = document
        for parent in parents:
            # A number picks an entry of a list.
            section = section[int(parent)] if parent.isdigit() else section.setdefault(parent, {})
        if value is None:
            del section[key]
        else:
            section[key] = value
    path.write_text(tomlkit.dumps(document), "utf-8")


class Walk:
    """A Walk takes one participant through a study's procedure, without a server."""

    acts = True
    """Whether the respondent takes actions of their own before each page is sent."""

    def __init__(self, study, seed=1, language="en", respondent=None, **forced):
        self.procedure = Procedure(study)
        self.run = self.procedure.start(
            participant=f"p{seed}",
            session="s",
            session_kind="simulated",
            language=language,
            seed=seed,
            now=START,
            forced=forced,
        )
        self.person = self.run.person
        self.now = START
        self.rows = []
        self.respondent = respondent or Respondent(np.random.default_rng(seed))

    @property
    def screen(self):
        return self.procedure.screen(self.run)

    def answers(self):
        """Return simulated answers to the current screen."""
        return self.procedure.simulate(self.run, self.respondent)

    def act(self, kind, item="", value="", field=""):
        """Take one action, and redraw the page if it asks for that."""
        action = Action(kind, str(item), str(value), field)
        self.rows += self.procedure.act(self.run, action, self.now)
        if not self.procedure.is_prepared(self.run):
            self.procedure.prepare(self.run, self.now)
        return self

    def submit(self, **changes):
        """Submit the current screen after 30 seconds, with `changes` to the simulated answers."""
        self.now += timedelta(seconds=30)
        if self.acts:
            self.rows += self.procedure.act_out(self.run, self.respondent, self.now)
        self.rows += self.procedure.submit(
            self.run, self.answers() | changes, self.now, lambda _: {}
        )
        return self

    def go_to(self, name):
        """Submit screens until the one with this name is reached."""
        while self.person.screen != name:
            self.submit()
        return self

    def finish(self):
        return self.go_to("exit")

    def stored(self, record):
        """Return the rows of this class of record that the walk has stored so far."""
        return [row for row in self.rows if isinstance(row, record)]
