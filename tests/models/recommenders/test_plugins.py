"""Test how a researcher's own code is loaded and called, and how its failures are explained."""

import re
import sys
import tomllib

import pytest

from recommender_core.models.own_code import RecommenderError
from recommender_core.models.recommenders.checks import declaration_problems
from recommender_core.models.recommenders.plugin import plugin_files
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import made_up_resources, specs_of
from tests.support.studies import ROOT

SPECS = specs_of(
    mine={"type": "plugins/mine.py:score", "weights": [1, 2]},
    year={"type": "column", "column": "year"},
)
HEAD = "import sys, numpy as np, pandas as pd\ndef score(profile, items, context):\n    "


def best(inputs, profile):
    return Recommenders(SPECS, inputs).for_person(profile, 1).ranking("mine", 5).items[0]


@pytest.mark.parametrize(
    "result",
    [
        "[int(item[1:]) for item in items]",
        "np.arange(len(items), dtype='float32')",
        "[np.bool_(item == 'i79') for item in items]",
        "{item: int(item[1:]) for item in reversed(items)} | {'other': 1000}",
        "pd.Series(range(len(items)), items)[::-1]",
        "pd.Series(range(len(items)))",
    ],
)
def test_the_forms_of_a_result(inputs, profile, write, result):
    write("plugins/mine.py", f"{HEAD}return {result}")
    assert best(inputs, profile) == "i79"


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("1 / 0", 3, "ZeroDivisionError: division by zero"),
        ("np.ones(2) @ np.ones(3)", 3, "ValueError"),
        ("sys.exit(2)", 3, "SystemExit: 2"),
        ("return score(profile, items, context)", 3, "RecursionError"),
        ("pass", 2, "returned None"),
        ("return [np.nan] * len(items)", 2, "nan for the item `i0`"),
        ("return np.full(len(items), -np.inf)", 2, "-inf for the item"),
        ("return [10**400] * len(items)", 2, "for the item"),
        ("return ['1'] * len(items)", 2, "'1' for the item"),
        ("return list(items)", 2, "'i0' for the item"),
        ("return 'x' * len(items)", 2, "returned 'xxx"),
        ("return [1, 2]", 2, "2 scores for 80 items"),
        ("return np.ones((len(items), 2))", 2, "[1.0, 1.0] for the item"),
        ("return {'i0': 1}", 2, "no score for the item `i1`"),
        ("return pd.Series(1.0, ['other', *items[1:]])", 2, "no score for the item `i0`"),
        ("items.sort()", 3, "AttributeError"),
        ("context.catalogue.ids = ()", 3, "cannot change the catalogue"),
        ("context.catalogue.items[0].cells['year'] = '0'", 3, "TypeError"),
    ],
)
def test_a_failure_has_file_line_and_cause(inputs, profile, write, body, line, cause):
    path = write("plugins/mine.py", HEAD + body)
    person = Recommenders(SPECS, inputs).for_person(profile, 1)
    with pytest.raises(RecommenderError) as failure:
        person.ranking("mine", 5)
    assert (failure.value.file, failure.value.place) == (path.resolve(), f"line {line}")
    assert cause in failure.value.message
    assert person.ranking("year", 5).scores[0] == 1979


def test_it_sees_everything_and_changes_only_copies(inputs, profile, write):
    write("plugins/bonus.txt", "i7")
    code = """
        def score(profile, items, context):
            assert (profile.group, profile.answers.pop("age")) == ("female", 30)
            assert len(profile.ratings) == 6 and context.settings["weights"].pop() == 2
            shown, picked = profile.choices.pop()
            shown.remove(picked)
            profile.ratings.clear()
            bonus = (context.folder / "plugins" / "bonus.txt").read_text()
            return [item == bonus for item in items]
    """
    write("plugins/mine.py", code)
    assert [best(inputs, profile), best(inputs, profile)] == ["i7", "i7"]
    assert [len(shown) for shown, _ in profile.choices] == [4] * 10


def test_two_studies_import_their_own_neighbours(tmp_path, profile, write):
    code = """
        import helper
        def score(profile, items, context):
            from parts.late import OFFSET
            return [item == f"i{helper.NUMBER + OFFSET}" for item in items]
    """
    studies = []
    for number in (1, 2):
        write(f"{number}/plugins/mine.py", code)
        write(f"{number}/plugins/helper.py", f"NUMBER = {number}")
        write(f"{number}/plugins/parts/late.py", f"OFFSET = {number}0")
        studies.append(Recommenders(SPECS, made_up_resources(tmp_path / str(number))))
    firsts = [s.for_person(profile, 1).ranking("mine", 1).items[0] for s in studies * 2]
    assert firsts == ["i11", "i22"] * 2
    assert not {"helper", "parts", "mine"} & set(sys.modules)
    assert not list(tmp_path.rglob("__pycache__"))
    files = plugin_files(SPECS, tmp_path / "1")
    assert [file.name for file in files] == ["helper.py", "mine.py", "late.py"]


def test_a_failure_in_a_neighbour_names_the_neighbour(inputs, profile, write):
    helper = write("plugins/helper.py", "def fail():\n    return {}['key']")
    write("plugins/mine.py", f"import helper\n{HEAD}helper.fail()")
    with pytest.raises(RecommenderError, match=r"line 2: .*KeyError") as failure:
        best(inputs, profile)
    assert failure.value.file == helper.resolve()


def test_it_is_loaded_once_until_it_changes(inputs, profile, write, capsys):
    for favourite in ("i3", "i44"):
        write("plugins/mine.py", f"print('load')\n{HEAD}return [i == {favourite!r} for i in items]")
        assert not list(declaration_problems(SPECS, inputs.catalogue, inputs.folder))
        assert [best(inputs, profile), best(inputs, profile)] == [favourite] * 2
        assert capsys.readouterr().out == "load\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", "line 2: .*ZeroDivisionError"),
        ("raise SystemExit", "line 2: .*SystemExit"),
        ("return users.base", "one row per user"),
    ],
)
def test_an_own_debiasing_method_fails_like_a_plugin(inputs, profile, write, body, message):
    write("methods.py", f"def mine(model, users, settings):\n    {body}")
    specs = specs_of(arm={"type": "logit", "debias": {"method": "mine"}})
    with pytest.raises(RecommenderError, match=f"methods.py, .*{message}"):
        Recommenders(specs, inputs).for_person(profile, 1).ranking("arm", 5)


def test_the_manuals_example_runs(inputs, profile, write):
    page = (ROOT / "docs/plugins.md").read_text("utf-8")
    # The first block in each language.
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", page, re.S)))
    write("plugins/mine.py", blocks["python"])
    specs = specs_of(**tomllib.loads(blocks["toml"])["recommenders"])
    person = Recommenders(specs, inputs).for_person(profile, 1)
    firsts = {name: person.ranking(name, 5).items[0] for name in specs}
    assert person.because("mine", firsts["mine"]) in [picked for _, picked in profile.choices]
