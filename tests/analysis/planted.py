"""A study with every kind of outcome, and people with known effects who walk through it."""

import csv
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np

from recommender_core.experiment.description import Description
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.tools.simulation.export_file import SimulatedVisit, tables_of
from tests.analysis.exports import Data

STUDY = """
format = 2
title = "Every kind"
languages = ["en"]

[recommenders]
best = { type = "column", column = "stars" }
cheap = { type = "column", column = "saving" }
chance = { type = "random" }

# So that `best` and `cheap` give everybody the same list, whatever they picked before.
[recommending]
exclude_own_items = false

[factors]
size = ["short", "long"]
style = { levels = ["plain", "bold", "warm"], within = true }

[[steps]]
type = "consent"

[[steps]]
name = "before"
type = "questions"
ask = ["about", "mood"]

[[steps]]
type = "assign"

[[steps]]
for_each = "style"

[[steps.steps]]
name = "offer"
type = "list"
recommender = "chance"
length = { by = "size", short = 3, long = 5 }
note = { by = "style", plain = "", bold = "Take it", warm = "For you" }
pick = "optional"
ask_each = ["fit"]
ask = ["trust", "joy"]

[[steps]]
name = "duel"
type = "compare"
lists = ["best", "cheap", "chance"]
show = 2
length = 3
pick = true
ask = ["versus"]

[[steps]]
name = "pay"
type = "price"
items = 4
maximum = 10
display = "star_only"
anchors = ["high_artificial", "low_artificial"]

[[steps]]
name = "after"
type = "questions"
ask = ["mood", "verdict"]
"""
STYLE = 'compare = { style = ["bold", "plain"] }'
SIZE = 'compare = { size = ["long", "short"] }'
LISTS = 'compare = { recommender = ["best", "cheap"] }'
ANCHORS = 'compare = { anchor = ["high_artificial", "low_artificial"] }'
HYPOTHESES = {
    "within": f'outcome = "trust"\n{STYLE}\nexpect = "greater"',
    "mixed": 'outcome = "trust"\ncompare = { style = ["bold", "plain"], size = ["long", "short"] }',
    "per_item": f'outcome = "suits"\n{STYLE}',
    "adjusted": f'outcome = "after.mood"\n{SIZE}\ncovariates = ["before.mood", "value"]',
    "by_pet": 'outcome = "after.mood"\ncompare = { pet = ["cat", "dog"] }',
    "same": f'outcome = "trust"\n{SIZE}\nexpect = "equivalent"\nsmallest_effect = 0.6',
    "mediated": f'outcome = "joy"\n{STYLE}\nthrough = "trust"',
    "any_pick": f'outcome = "offer.picked_any"\n{STYLE}',
    "again": f'outcome = "again"\n{SIZE}',
    "colour": f'outcome = "colour"\n{SIZE}',
    "duel": f'outcome = "duel.picked"\n{LISTS}',
    "any_list": 'outcome = "duel.picked"',
    "leaning": f'outcome = "better"\n{LISTS}',
    "anchored": f'outcome = "pay.price"\n{ANCHORS}',
}


def _scale(name, items=3):
    questions = ", ".join(
        f'{{ name = "{name}_{n}", text = "Item {n}", reverse = {str(n == 2).lower()} }}'
        for n in range(1, items + 1)
    )
    return f'score = "mean"\nlabels = ["No", "Yes"]\nquestions = [{questions}]'


def _choice(name, *options):
    listed = ", ".join(f'{option} = "{option}"' for option in options)
    return f'{{ name = "{name}", type = "choice", text = "Which?", options = {{ {listed} }} }}'


QUESTIONNAIRES = {
    "about": f"""questions = [{_choice("pet", "cat", "dog")},
        {{ name = "value", type = "number", text = "How much?", minimum = 0, maximum = 9 }}]""",
    "mood": _scale("mood"),
    "trust": _scale("trust"),
    "joy": _scale("joy"),
    "fit": 'labels = ["No", "Yes"]\nquestions = [{ name = "suits", text = "It suits me." }]',
    "versus": f"""points = 5\nlabels = ["Much more A", "Much more B"]
        questions = [{{ name = "better", text = "Which is better?" }},
        {_choice("fresher", "a", "b", "neither")}]""",
    "verdict": f"""questions = [{_choice("again", "yes", "no")},
        {_choice("colour", "red", "green", "blue")}]""",
}


def write_study(folder, hypotheses=HYPOTHESES, more=""):
    (folder / "questionnaires").mkdir(parents=True)
    declared = "".join(f'\n[[hypotheses]]\nname = "{n}"\n{k}\n' for n, k in hypotheses.items())
    (folder / "study.toml").write_text(STUDY + declared + more)
    for name, text in QUESTIONNAIRES.items():
        (folder / "questionnaires" / f"{name}.toml").write_text(text)
    rows = [(f"i{n}", f"Thing {n}", n, 7 * n % 30, "ab"[n % 2]) for n in range(30)]
    with (folder / "items.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("item", "title", "stars", "saving", "category"), *rows])
    return folder


class Planted(Respondent):
    """Bold notes raise trust by 1, and trust raises joy. Long lists lift the mood by 1."""

    def __init__(self, rng):
        super().__init__(rng)
        self.temper, self.trusting = rng.normal(size=2) * 0.7
        self.states = {}

    def _state(self, turn, name):
        return self.states.setdefault((turn.name, name), self.rng.normal() * 0.6)

    def answer(self, asked, turn):
        bold, long = turn.levels.get("style") == "bold", turn.levels.get("size") == "long"
        trust = self.trusting + bold + self._state(turn, "trust")
        means = {
            "trust": trust,
            "joy": 0.6 * trust + self._state(turn, "joy"),
            "mood": self.temper + long + self._state(turn, "mood"),
            "fit": 0.5 * bold,
        }
        if asked.question.name == "again":
            return "yes" if self.rng.random() < 0.3 + 0.4 * long else "no"
        if asked.question.name == "colour":
            shares = [0.2, 0.2, 0.6] if long else [0.4, 0.4, 0.2]
            return str(self.rng.choice(["red", "green", "blue"], p=shares))
        if asked.section.name not in means:
            return super().answer(asked, turn)
        point = int(np.clip(round(3.5 + means[asked.section.name] + self.rng.normal() * 0.6), 1, 7))
        return str(8 - point if asked.question.reverse else point)

    def pick(self, items, turn, may_decline):
        picks = self.rng.random() < 0.5 + 0.3 * (turn.levels["style"] == "bold")
        return self.choose(items, turn) if picks else None

    def prefer(self, lists, turn, measure):
        utility = [1.5 * (offer.recommender == "best") for offer in lists]
        return int(np.argmax(utility + self.rng.gumbel(size=len(lists))))

    def lean(self, asked, lists, turn):
        pull = (lists[1].recommender == "best") - (lists[0].recommender == "best")
        return str(3 + pull + self.rng.integers(-1, 2))

    def pay(self, entry, maximum, turn):
        return 3 + 2 * (entry.condition == "high_artificial") + self.rng.uniform(-2, 2)


def walked(study, people, who=Planted):
    procedure, held, visits = Procedure(study), Counter(), []
    now = datetime(2030, 1, 1, tzinfo=UTC)
    for number in range(people):
        about = {"session": "s", "session_kind": "simulated", "language": "en", "seed": number}
        run = procedure.start(participant=f"p{number:04}", now=now, **about)
        respondent, visit = who(np.random.default_rng(number)), SimulatedVisit(run.person)
        while run.person.status == ACTIVE:
            now += timedelta(seconds=int(respondent.rng.integers(10, 40)))
            visit.rows += procedure.act_out(run, respondent, now)
            values = procedure.simulate(run, respondent)
            visit.rows += procedure.submit(run, values, now, lambda _: held)
        held[run.person.cell] += 1
        visits.append(visit)
    tables = {name: list(rows) for name, rows in tables_of(visits).items()}
    return Data([Description.of(study)], tables)
