"""Simulate a study as `simulate` and as `power` do, and make up studies of any outcome."""

import numpy as np
import tomlkit

from recommender_core.study import load_study
from recommender_core.tools.power.paper_tests import PaperTests
from recommender_core.tools.power.simulated_study import SimulatedStudy
from recommender_core.tools.power.templates import collect_templates
from recommender_core.tools.simulation.defaults import with_defaults
from recommender_core.tools.simulation.export_file import export_of
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.scenario import LossRates, Scenario
from recommender_core.tools.simulation.session import Session

NO_LOSSES = dict.fromkeys(LossRates.model_fields, 0)


def scenario(study, **settings):
    """Return a scenario with these settings, and the study's defaults for all others."""
    return with_defaults(Scenario(**settings), study)


def simulate_export(study, size, seed=0, **settings):
    """Take so many people through the real screens, and return their export."""
    return export_of(study, Session(study, scenario(study, **settings), seed).run(size))


def simulate_for_power(study, size, template_people=60, seed=0, **settings):
    """Return one study of this size, as `power` simulates it."""
    assumed = scenario(study, **settings)
    templates = collect_templates(study, assumed, template_people, seed)
    return SimulatedStudy(Population(study, assumed), templates, size, np.random.default_rng(seed))


def sample_for_power(study, size, template_people=60, **settings):
    """Return the sample on which `power` would run the papers' tests."""
    simulated = simulate_for_power(study, size, template_people, **settings)
    (sample,) = PaperTests(study).samples(simulated, [size])
    return sample


def remove_steps(folder, names):
    """Take the steps of these names out of a study's settings."""
    settings = tomlkit.parse((folder / "study.toml").read_text("utf-8")).unwrap()
    settings["steps"] = [step for step in settings["steps"] if step.get("name") not in names]
    (folder / "study.toml").write_text(tomlkit.dumps(settings), "utf-8")


def _scale(name, questions, reverse=""):
    listed = [f'{{ name = "{name}_{n}", text = "Q{n}" }}' for n in range(1, questions)]
    listed.append(f'{{ name = "{name}_{questions}", text = "Last"{reverse} }}')
    return f'score = "mean"\nlabels = ["A", "B"]\nquestions = [{", ".join(listed)}]'


def _choice(name, *options, type="choice"):
    listed = ", ".join(f'{option} = "{option}"' for option in options)
    return f'[[questions]]\nname = "{name}"\ntype = "{type}"\ntext = "Q"\noptions = {{{listed}}}'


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
    "tuning": '[[questions]]\nname = "spread"\ntype = "slider"\ntext = "Q"\n'
    "minimum = 0\nmaximum = 1\nstep = 0.05\ndefault = 0",
    "filters": _choice("kinds", "c0", "c1", "c2", "c3", type="multiple") + "\ndefault = []",
    "sources": _choice("heard", "radio", "press", "friends", type="multiple") + "\nat_most = 2",
    "engines": _choice("engine", "rich", "lean"),
    "knowledge": "\n".join(
        [
            _choice("known_1", "a", "b", "c") + '\ncorrect = { by = "hint", on = "a", off = "b" }',
            _choice("known_2", "a", "b", "c", type="multiple") + '\ncorrect = ["a", "c"]',
            '[[questions]]\nname = "known_3"\ntype = "number"\ntext = "Q"\ncorrect = 7',
        ]
    ),
}
RECOMMENDERS = """
[recommenders]
chance = { type = "random" }
rich = { type = "column", column = "calories" }
lean = { type = "column", column = "protein" }
"""


def made_up_study(folder, steps, tables, hypotheses, entry=()):
    """Write and load a study of 30 dishes. `hypotheses` has each one's keys as TOML, by name."""
    (folder / "questionnaires").mkdir(parents=True)
    rng = np.random.default_rng(0)
    items = [
        f"i{n},Dish {n},c{n % 4},{rng.integers(200, 900)},{rng.integers(1, 60)},{n % 2},Food."
        for n in range(30)
    ]
    header = "id,title,category,calories,protein,organic,description"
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
    """Return a hypothesis's keys for `made_up_study`. A `size` is its `smallest_effect`."""
    keys = [f'outcome = "{outcome}"', f"compare = {{ {compare} }}", f'expect = "{expect}"']
    if size:
        keys.append(f"smallest_effect = {size}")
    if more:
        keys.append(more)
    return ", ".join(keys)


def size_and_error(result):
    """Return the estimate and its error in the unit of `smallest_effect`.

    For an omnibus test of three levels they are those of the first level against the last.
    """
    assert result.estimable, result.cause
    found = result.pairs[len(result.pairs) // 2] if result.pairs else result
    return found.estimate / result.unit, found.se / result.unit
