"""Both ways to simulate a study, and a study with every kind of outcome."""

import numpy as np

from recommender_core.analysis.sample import Sample
from recommender_core.study import load_study
from recommender_core.tools.power.drawn_study import DrawnStudy
from recommender_core.tools.power.walk import walk
from recommender_core.tools.simulation.defaults import with_defaults
from recommender_core.tools.simulation.export_file import export_of
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.scenario import LossRates, Scenario
from recommender_core.tools.simulation.session import Session

NO_LOSSES = dict.fromkeys(LossRates.model_fields, 0)


def scenario(study, **settings):
    return with_defaults(Scenario(**settings), study)


def in_full(study, size, seed=0, **settings):
    return export_of(study, Session(study, scenario(study, **settings), seed).run(size))


def drawn(study, size, walkers=60, seed=0, **settings):
    assumed = scenario(study, **settings)
    walked = walk(study, assumed, walkers, seed)
    return DrawnStudy(Population(study, assumed), walked, size, np.random.default_rng(seed))


def drawn_for_the_papers(study, size, walkers=60, **settings):
    """The sample, and its later ratings."""
    return drawn(study, size, walkers, **settings).for_the_papers(
        Sample(export_of(study, [])), size
    )


def _scale(name, questions, reverse=""):
    listed = [f'{{ name = "{name}_{n}", text = "Q{n}" }}' for n in range(1, questions)]
    listed.append(f'{{ name = "{name}_{questions}", text = "Last"{reverse} }}')
    return f'score = "mean"\nlabels = ["A", "B"]\nquestions = [{", ".join(listed)}]'


def _choice(name, *options):
    listed = ", ".join(f'{option} = "{option}"' for option in options)
    return f'[[questions]]\nname = "{name}"\ntype = "choice"\ntext = "Q"\noptions = {{{listed}}}'


QUESTIONNAIRES = {
    "trust": _scale("trust", 3, ", reverse = true"),
    "ease": _scale("ease", 2),
    "joy": _scale("joy", 2),
    "appeal": _scale("appeal", 1),
    "fit": _scale("fit", 1),
    "variety": _scale("variety", 2),
    "household": _choice("pet", "cat", "dog"),
    "returning": _choice("again", "no", "yes"),
    "reasons": _choice("reason", "taste", "price", "health"),
    "sides": _choice("better", "a", "b"),
    "use": '[[questions]]\nname = "hours"\ntype = "number"\ntext = "Q"\nminimum = 0\nmaximum = 24',
}
RECOMMENDERS = """
[recommenders]
chance = { type = "random" }
rich = { type = "column", column = "calories" }
lean = { type = "column", column = "protein" }
"""


def made_up_study(folder, steps, tables, hypotheses, entry=()):
    """`hypotheses` has each one's keys, as the inside of an inline table."""
    (folder / "questionnaires").mkdir(parents=True)
    rng = np.random.default_rng(0)
    items = [
        f"i{n},Dish {n},c{n % 4},{rng.integers(200, 900)},{rng.integers(1, 60)},{n % 2}"
        for n in range(30)
    ]
    header = "id,title,category,calories,protein,organic"
    (folder / "items.csv").write_text("\n".join([header, *items]))
    listed = ",\n".join(['{ type = "consent" }', *entry, '{ type = "assign" }', *steps])
    for name, text in QUESTIONNAIRES.items():
        if f'"{name}"' in listed:
            (folder / "questionnaires" / f"{name}.toml").write_text(text)
    declared = ",\n".join(f'{{ name = "{name}", {keys} }}' for name, keys in hypotheses.items())
    head = f'format = 2\ntitle = "Made up"\nsteps = [\n{listed}\n]\nhypotheses = [\n{declared}\n]\n'
    (folder / "study.toml").write_text(head + tables)
    return load_study(folder)


def hypothesis(outcome, compare, size, expect="greater", more=""):
    keys = f'outcome = "{outcome}", compare = {{ {compare} }}, expect = "{expect}"'
    return keys + (f", smallest_effect = {size}" if size else "") + (more and f", {more}")
