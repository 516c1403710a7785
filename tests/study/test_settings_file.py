"""What study.toml can declare, and what `check` says of its mistakes."""

import shutil

import pytest

from recommender_core.experiment.records import Recommendation
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.support.studies import ROOT, Walk

EXAMPLE = """
format = 2
title = "Diversity and choice"
languages = ["en"]

[recommenders]
accurate = { type = "logit" }
diverse = { type = "logit", rerank = { type = "diversity", weight = 0.3 } }
mine = { type = "plugins/mine.py:score" }

[factors]
recommender = { levels = ["accurate", "diverse", "mine"], within = true }
size = ["short", "long"]

[[steps]]
type = "consent"

[[steps]]
type = "questions"
ask = ["about_you"]

[[steps]]
type = "assign"
strata = ["gender"]

[[steps]]
type = "choices"
sets = 10

[[steps]]
name = "hint"
type = "text"
when = { size = "long" }
text = "Take your time."

[[steps]]
for_each = "recommender"

[[steps.steps]]
name = "offer"
type = "list"
length = { by = "size", short = 5, long = 15 }
pick = true
ask = ["quality"]

[[hypotheses]]
name = "h1"
outcome = "quality"
compare = { recommender = ["diverse", "accurate"] }
expect = "greater"
smallest_effect = 0.2
"""
CHOICES = '[[steps]]\ntype = "choices"\nsets = 10\n'
ASSIGN = '[[steps]]\ntype = "assign"\nstrata = ["gender"]\n'
LENGTH = '{ by = "size", short = 5, long = 15 }'
SIZE = 'size = ["short", "long"]'
EACH = 'for_each = "recommender"'


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(ROOT / "designs/common", tmp_path / "example")
    (folder / "plugins").mkdir()
    code = "def score(profile, items, context):\n    return list(range(len(items)))\n"
    (folder / "plugins/mine.py").write_text(code)
    (folder / "study.toml").write_text(EXAMPLE)
    return folder


@pytest.mark.parametrize(("size", "length"), [("short", 5), ("long", 15)])
def test_within_and_between_factors_shape_a_persons_way(folder, size, length):
    walk, screens = Walk(load_study(folder), size=size), []
    while walk.person.screen != "exit":
        screens.append(walk.person.screen)
        walk.submit()
    assert ("hint" in screens) == (size == "long")
    assert screens[-3:] == ["offer.1", "offer.2", "offer.3"]
    lists = {}
    for row in walk.stored(Recommendation):
        lists.setdefault(row.recommender, []).append(row.item)
    assert {name: len(items) for name, items in lists.items()} == dict.fromkeys(
        ["accurate", "diverse", "mine"], length
    )
    assert lists["mine"] == list(load_study(folder).catalogue.pool("recommendation")[::-1][:length])


MISTAKES = [
    (CHOICES, "", "steps.offer: The step `offer` needs the person's choices"),
    ("sets = 10", 'sets = 10\nwhen = { size = "long" }', "With size = short"),
    (ASSIGN, "", "comes before `assign`"),
    ('[[steps]]\ntype = "consent"', "", 'Begin with a step of type "consent"'),
    (SIZE, f'{SIZE}\nmood = ["a", "b"]', "factors.mood: The factor `mood` changes nothing"),
    (SIZE, f'{SIZE}\nmood = {{ levels = ["a", "b"], within = true }}', 'for_each = "mood"'),
    (SIZE, "size = [5, 15]", 'factors.size.levels[1]: Write a text in "quotation marks"'),
    (SIZE, 'size = "short"', "factors.size: List the levels"),
    (SIZE, 'Size = ["short", "long"]', "lower-case"),
    ("within = true", "witin = true", "did you mean `within`"),
    ("sets = 10", "set = 10", "steps.choices.set: Unknown key. Remove it, or did you mean `sets`"),
    ("sets = 10", 'sets = "many"', "steps.choices.sets: "),
    ("sets = 10", "sets = true", "steps.choices.sets: This needs a number"),
    ("sets = 10", 'sets = 10\nwhn = { size = "long" }', "did you mean `when`"),
    ('type = "choices"', 'type = "choice"', "Did you mean `choices`?"),
    ('type = "choices"', "", "steps[4].type: This is missing"),
    ('name = "hint"', 'name = "offer"', "2 steps are named `offer`"),
    ("format = 2", 'format = 2\nkind = "choice"', "kind: This belongs to format 1"),
    ("[[hypotheses]]", "[[hypothesis]]", "did you mean `hypotheses`"),
    ("[[hypotheses]]", "[hypotheses]", "hypotheses: Write [[hypotheses]]"),
    ('expect = "greater"', 'expects = "greater"', "did you mean `expect`"),
    ('outcome = "quality"', 'outcome = "qualty"', "write `quality`"),
    ("weight = 0.3", "wieght = 0.3", "did you mean `weight`"),
    ('accurate = { type = "logit" }', 'accurate = "logit"', "Write a table"),
    ('accurate = { type = "logit" }', 'accurate = { type = "logti" }', "logit"),
    ('accurate = { type = "logit" }', 'accurate = { type = "logit", debais = {} }', "`debias`"),
    ('"diverse", "mine"]', '"diverse", "min"]', "`min` is not under [recommenders]"),
    ('when = { size = "long" }', 'when = { size = "lang" }', "`lang` is no level of size"),
    ('when = { size = "long" }', 'when = { sise = "long" }', "`sise` is not under [factors]"),
    ('when = { size = "long" }', 'when = "size == long"', "when: Write a table"),
    ('when = { size = "long" }', 'when = { recommender = "mine" }', "belongs in a block"),
    (LENGTH, '{ by = "size", short = 5 }', "`long` has none"),
    (LENGTH, '{ by = "sise", short = 5, long = 15 }', "length.by: `sise` is not under"),
    (LENGTH, '{ by = "size", short = 5, long = 15, huge = 20 }', "`huge` is no level"),
    (LENGTH, '{ by = "size", short = 5, long = 99 }', "steps.offer.length: "),
    (LENGTH, "{ short = 5, long = 15 }", 'Add by = "size"'),
    (EACH, 'for_each = "size"', "`size` is a between factor"),
    (EACH, 'for_each = "recomender"', "`recomender` is not under [factors]"),
    (EACH, 'foreach = "recommender"', "`for_each`"),
    ("[[steps.steps]]", "[[steps]]", "[[steps.steps]]"),
    ("[[steps.steps]]\n", "", "[[steps.steps]]"),
    ('name = "offer"', 'for_each = "size"', "Blocks cannot be nested"),
    ('text = "Take your time."', "", "steps.hint.text: This text is missing"),
    ('ask = ["quality"]', 'ask = ["qualty"]', "qualty.toml: This file is missing"),
    ('strata = ["gender"]', 'strata = ["age"]', "steps.assign.strata: `age` is not known"),
    ("smallest_effect = 0.2", "[prolific]\nlanguages = []", "belongs at the top"),
]


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_a_mistake_is_named_with_its_cure(folder, old, new, message):
    assert old in EXAMPLE
    (folder / "study.toml").write_text(EXAMPLE.replace(old, new, 1))
    study, problems, _ = inspect_study(folder, with_model=False)
    assert study is None
    assert message in "\n".join(map(str, problems))


def test_without_factors_a_study_needs_no_assign_step_and_without_a_model_no_pilot(folder):
    (folder / "model.npz").unlink()
    (folder / "study.toml").write_text(
        'format = 2\ntitle = "Small"\nsteps = [{ type = "consent" }, { type = "list" }]\n'
        'recommenders.hits = { type = "column", column = "popularity" }'
    )
    study = load_study(folder)
    assert study.mode == "experiment"
    assert len(Walk(study).finish().stored(Recommendation)) == 5
