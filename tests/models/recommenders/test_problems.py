"""Test that each fault in a recommender's declaration is named with its place and cure."""

import pytest

from recommender_core.models.recommenders.checks import declaration_problems
from recommender_core.models.recommenders.debrief import default_debrief
from recommender_core.models.recommenders.registry import needs
from tests.support.arms import catalogue_of, specs_of

CATALOGUE = catalogue_of(
    year=["1", "1"], price=["1", ""], sold=["1,234", "987"], popularity=["high", "low"]
)


@pytest.mark.parametrize(
    ("table", "key", "message"),
    [
        ({"type": "Logti"}, "type", "mean `logit`"),
        ({"type": "logit", "debais": {}}, "debais", "mean `debias`"),
        ({"type": "random", "re_rank": {}}, "re_rank", "mean `rerank`"),
        ({"type": "logit", "debias": {"strenght": 1}}, "debias.strenght", "mean `strength`"),
        ({"type": "logit", "debias": {"strength": -1}}, "debias.strength", "found -1"),
        ({"type": "logit", "debias": "projection"}, "debias", "Write a table"),
        ({"type": "logit", "debias": {"strength": {"by": "x"}}}, "debias.strength", "`by` level"),
        ({"type": "logit", "debias": {"method": "mine"}}, "debias.method", "define `mine`"),
        ({"type": "column"}, "column", "missing"),
        ({"type": "column", "column": "prize"}, "column", "mean `price`"),
        ({"type": "column", "column": "price"}, "column", "item `b` must be a number"),
        ({"type": "column", "column": "sold"}, "column", "1,234 in `sold` may mean thousands"),
        ({"type": "column", "column": "year"}, "column", "the same number"),
        ({"type": "placebo", "of": "nothing"}, "of", "No recommender is named `nothing`"),
        ({"type": "placebo", "of": "arm"}, "of", "circle: arm, arm"),
        ({"type": "random", "rerank": {"type": "long_tail"}}, "rerank", "found 'high'"),
        ({"type": "random", "rerank": {"type": "diversity", "on": "genres"}}, "rerank.on", "|"),
        ({"type": "plugins/good.py"}, "type", "file and function"),
        ({"type": "plugins/gone.py:score"}, "type", "missing"),
        ({"type": "plugins/../outside.py:score"}, "type", "outside the study's folder"),
        ({"type": "plugins/good.py:scor"}, "type", "no function `scor`"),
        ({"type": "plugins/good.py:short"}, "type", "three arguments"),
        ({"type": "plugins/good.py:score", "k": {"by": "size"}}, "k", "`by` level"),
    ],
)
def test_a_fault_has_its_place_and_cure(tmp_path, write, table, key, message):
    write("plugins/good.py", "def score(a, b, c): pass\ndef short(a): pass")
    write("outside.py", "def score(a, b, c): pass")
    specs = specs_of(arm=table)
    (problem,) = declaration_problems(specs, CATALOGUE, tmp_path)
    assert (problem.file, problem.place) == (tmp_path / "study.toml", f"recommenders.arm.{key}")
    assert message in problem.message
    # `check` goes on after a fault, to name all the others.
    assert isinstance(needs("arm", specs, CATALOGUE), frozenset)
    assert isinstance(default_debrief("arm", specs), dict)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def score(:", "SyntaxError"),
        ("import not_installed", "No module named 'not_installed'"),
        ("raise SystemExit", "SystemExit"),
    ],
)
@pytest.mark.parametrize("file", ["plugins/mine.py", "methods.py"])
def test_code_that_fails_to_load(tmp_path, write, file, code, cause):
    write(file, f"x = 1\n{code}")
    own_method = {"type": "logit", "debias": {"method": "score"}}
    table = own_method if file == "methods.py" else {"type": f"{file}:score"}
    (problem,) = declaration_problems(specs_of(arm=table), CATALOGUE, tmp_path)
    assert problem.message.startswith(f"{file}, line 2: ")
    assert cause in problem.message


def test_a_longer_circle_is_named_at_its_members(tmp_path):
    links = {"a": "b", "b": "a", "c": "a"}
    specs = specs_of(**{name: {"type": "placebo", "of": of} for name, of in links.items()})
    places = [problem.place for problem in declaration_problems(specs, CATALOGUE, tmp_path)]
    assert places == ["recommenders.a.of", "recommenders.b.of"]
