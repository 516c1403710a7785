"""Editors accept what `check` accepts, and mark common mistakes."""

import json
import tomllib

import pytest
from jsonschema import Draft202012Validator

from recommender_core.study.schema import study_schema
from tests.experiment.screens.examples import EXAMPLES
from tests.study.test_settings_file import EXAMPLE
from tests.support.studies import ROOT

SCHEMA = study_schema()
VALIDATOR = Draft202012Validator(SCHEMA)
FILES = [*ROOT.glob("designs/*/study.toml"), *ROOT.glob("studies/*/study.toml")]


def test_the_file_is_current():
    Draft202012Validator.check_schema(SCHEMA)
    written = json.loads((ROOT / "study.schema.json").read_text("utf-8"))
    assert written == json.loads(json.dumps(SCHEMA)), "Run: recstudy schema"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.parent.name)
def test_each_bundled_file_points_to_it_and_fits_it(path):
    text = path.read_text("utf-8")
    directive, target = text.split()[:2]
    assert (directive, (path.parent / target).resolve()) == ("#:schema", ROOT / "study.schema.json")
    VALIDATOR.validate(tomllib.loads(text))


def test_each_screens_example_fits_it():
    VALIDATOR.validate(tomllib.loads(EXAMPLE))
    for example in EXAMPLES.values():
        text = f'format = 2\ntitle = "x"\nsteps = [{{ {example.step} }}]\n{example.tables}'
        VALIDATOR.validate(tomllib.loads(text))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sets = 10", "set = 10"),
        ("sets = 10", "sets = 1000"),
        ('"choices"', '"choice"'),
        ('by = "size", ', ""),
        ('{ type = "logit" }', '{ type = "logit", of = "mine" }'),
        ("weight", "wieght"),
        ("within", "witin"),
        ('"greater"', '"more"'),
    ],
)
def test_it_marks_a_mistake(old, new):
    assert not VALIDATOR.is_valid(tomllib.loads(EXAMPLE.replace(old, new)))


def test_it_carries_the_settings_notes():
    steps = {step["properties"]["type"]["const"]: step for step in SCHEMA["$defs"]["Step"]["anyOf"]}
    assert "as one page" in steps["choices"]["properties"]["batch"]["description"]
