"""A study with rounds, branches, sliders and multiple choices, and people with known trends."""

import csv

from recommender_core.experiment.screens.parts.respondent import Respondent

STUDY = """
format = 2
title = "Rounds and answers"
languages = ["en"]

[recommenders]
best = { type = "column", column = "stars" }
chance = { type = "random" }

[factors]
size = ["short", "long"]
style = { levels = ["plain", "bold"], within = true }

[[steps]]
type = "consent"

[[steps]]
name = "before"
type = "questions"
ask = ["about"]

[[steps]]
type = "assign"

[[steps]]
for_each = "style"
rounds = 3

[[steps.steps]]
name = "choosing"
type = "questions"
ask = ["engine"]

[[steps.steps]]
name = "offer"
type = "list"
recommender = { by = "algorithm", best = "best", chance = "chance" }
length = { by = "size", short = 3, long = 5 }
note = { by = "style", plain = "", bold = "Take it" }
pick = "optional"
ask = ["judgement"]

[[steps]]
name = "after"
type = "questions"
ask = ["verdict"]

[[steps]]
name = "follow_up"
type = "questions"
ask = ["regret"]
when = { again = "no" }
"""
SIZE = 'compare = { size = ["long", "short"] }'
STYLE = 'compare = { style = ["bold", "plain"] }'
HYPOTHESES = {
    "tires": 'outcome = "joy"\nslope = "round"\nexpect = "less"',
    "by_size": f'outcome = "joy"\nslope = "round"\n{SIZE}',
    "by_style": f'outcome = "joy"\nslope = "round"\n{STYLE}',
    "picks_less": 'outcome = "offer.picked_any"\nslope = "round"',
    "last_and_first": 'outcome = "joy"\ncompare = { round = ["3", "1"], size = ["long", "short"] }',
    "bold": f'outcome = "joy"\n{STYLE}',
    "chosen": 'outcome = "joy"\ncompare = { algorithm = ["best", "chance"] }',
    "returns": 'outcome = "joy"\ncompare = { again = ["yes", "no"] }',
    "regrets": f'outcome = "sorry"\n{SIZE}',
    "ticked": f'outcome = "uses.news"\n{SIZE}\ncovariates = ["pets.cat"]',
    "knows": f'outcome = "after.correct.source"\n{SIZE}',
}


def _question(name, type, *options, more=""):
    listed = ", ".join(f'{option} = "{option.title()}"' for option in options)
    return (
        f'{{ name = "{name}", type = "{type}", text = "{name}?", options = {{ {listed} }}{more} }}'
    )


def _slider(name):
    return f'{{ name = "{name}", type = "slider", text = "{name}?", minimum = 0, maximum = 100 }}'


QUESTIONS = {
    "about": [_question("pets", "multiple", "cat", "dog", "snake", more=", at_least = 0")],
    "engine": [_question("algorithm", "choice", "best", "chance")],
    "judgement": [_slider("joy")],
    "verdict": [
        _question("again", "choice", "yes", "no"),
        _question("uses", "multiple", "news", "films", more=", shuffle = true"),
        _question("source", "choice", "stars", "luck", more=', correct = "stars"'),
    ],
    "regret": [_slider("sorry")],
}


def write_study(folder, hypotheses=HYPOTHESES, study=STUDY, questions=QUESTIONS):
    (folder / "questionnaires").mkdir(parents=True)
    declared = "".join(f'\n[[hypotheses]]\nname = "{n}"\n{k}\n' for n, k in hypotheses.items())
    (folder / "study.toml").write_text(study + declared)
    for name, own in questions.items():
        (folder / "questionnaires" / f"{name}.toml").write_text(f"questions = [{', '.join(own)}]")
    kinds = [("red", "small"), ("blue", "small"), ("blue", "large")]
    rows = [(f"i{n}", f"Thing {n}", n, *kinds[n % 3]) for n in range(60)]
    with (folder / "items.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("item", "title", "stars", "colour", "size"), *rows])
    return folder


class Tiring(Respondent):
    """Joy falls by 4 per round with long lists, and by 1 with short ones.

    It is 8 higher with `best`, and 5 lower in the second repeat. One person has a snake.
    """

    def __init__(self, rng):
        super().__init__(rng)
        self.level, self.trend = rng.normal(size=2) * (6, 1)
        self.pets = str(rng.choice(["", "cat", "cat|dog"]))

    def answer(self, asked, visit):
        if asked.question.name == "pets":
            return "cat|snake" if visit.run.person.seed == 7 else self.pets
        if asked.question.name != "joy":
            return super().answer(asked, visit)
        levels = visit.levels
        trend = self.trend - (4 if levels["size"] == "long" else 1)
        joy = 60 + self.level + trend * int(levels["round"]) + 8 * (levels["algorithm"] == "best")
        joy -= 5 * (int(visit.name.partition(".")[2]) > 3)
        return str(round(joy + self.rng.normal() * 2))
