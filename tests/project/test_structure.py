"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import Counter
from functools import cache

import pytest
import typer.main

from recommender_core import migrations
from recommender_core.cli import build_app
from recommender_core.experiment.records import ROW_TYPES, Participant, columns_of
from recommender_core.files.layout import APPS
from recommender_core.files.project import create_project
from tests.support.server import environment, lend_bytecode
from tests.support.studies import ROOT

# A room may import those on earlier lines.
ORDER = [
    {"errors"},
    {"files"},
    {"metrics", "rating"},
    {"models"},
    {"experiment"},
    {"migrations"},
    {"study"},
    {"analysis"},
    {"papers"},
    {"tools"},
    {"cli", "study_pages"},
    {*APPS},
]
LEVEL = {room: level for level, rooms in enumerate(ORDER) for room in rooms}
CORE = ROOT / "recommender_core"
SOURCES = [
    path
    for folder in ("recommender_core", "study_pages", *APPS)
    for path in (ROOT / folder).rglob("*.py")
]
OLD_FORMATS = re.compile(
    r"\breleases?\b|released|\bformat[ _]1\b|(?<!/)\bv1\b|\b0\.[12]\.0\b"
    r"|legacy|deprecat|backwards? compat",
    re.IGNORECASE,
)


@cache
def tree_of(path):
    return ast.parse(path.read_text("utf-8"))


def room_of(module):
    return module.removeprefix("recommender_core.").split(".")[0]


def room_of_file(path):
    return room_of(".".join(path.relative_to(ROOT).with_suffix("").parts))


@cache
def imports_of(path):
    """Return the dotted name of everything that the file imports, also inside functions."""
    names = []
    for node in ast.walk(tree_of(path)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def test_the_core_has_no_other_rooms():
    found = {room_of_file(path) for path in CORE.rglob("*.py")} - {"__init__"}
    assert found == LEVEL.keys() - {"study_pages", *APPS}


def test_imports_run_one_way():
    wrong = []
    for path in SOURCES:
        own = room_of_file(path)
        for name in imports_of(path):
            other = room_of(name)
            # This public module gives the papers' tests together with the declared ones.
            is_allowed = (path, other) == (CORE / "analysis/main_tests.py", "papers")
            if other != own and LEVEL.get(other, -1) >= LEVEL.get(own, 0) and not is_allowed:
                wrong.append(f"{path} imports {name}")
            if other == "otree" and CORE in path.parents:
                wrong.append(f"{path} imports {name}")
    assert wrong == []


def test_one_module_imports_torch():
    importers = [path for path in SOURCES if "torch" in map(room_of, imports_of(path))]
    assert importers == [CORE / "models/fitting/parity_torch.py"]


@pytest.mark.parametrize(
    ("paper", "other"), [("anchoring", "debiasing"), ("debiasing", "anchoring")]
)
def test_no_paper_needs_the_other(paper, other):
    names = [name for path in CORE.glob(f"papers/{paper}/**/*.py") for name in imports_of(path)]
    assert names and not [name for name in names if f".papers.{other}" in name]


def test_an_analysis_imports_nothing_that_makes_or_runs_a_screen():
    makes_screens = re.compile(r"\.procedure\.|\.sequence\.|Screen\w*$|screen_types$")
    for path in (*CORE.glob("analysis/**/*.py"), *CORE.glob("papers/**/*.py")):
        assert not list(filter(makes_screens.search, imports_of(path))), path


def test_only_the_migrations_know_of_older_formats():
    entry_points = {f"recommender_core.migrations.{name}" for name in migrations.__all__}
    wrong = []
    for path in SOURCES:
        if room_of_file(path) != "migrations":
            used = {name for name in imports_of(path) if room_of(name) == "migrations"}
            wrong += [f"{path} imports {name}" for name in used - entry_points]
            wrong += [f"{path}: {word}" for word in OLD_FORMATS.findall(path.read_text("utf-8"))]
    assert wrong == []


def test_no_name_is_kept_for_old_imports():
    """A module that only passes names on must be public, or the door to the migrations."""
    passing_on = set()
    for path in CORE.rglob("*.py"):
        body = tree_of(path).body
        defines = any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in body)
        has_list = "__all__" in path.read_text("utf-8")
        only_imports = all(isinstance(node, ast.ImportFrom | ast.Expr) for node in body)
        if imports_of(path) and not defines and (has_list or only_imports):
            passing_on.add(path.parent.name if path.stem == "__init__" else path.stem)
    assert passing_on == {"study", "export", "migrations"}


def test_only_the_release_tests_read_what_a_release_stored():
    for path in (ROOT / "tests").rglob("*.py"):
        if "release" not in path.parts:
            assert not re.search(r"tests\.release|release/\d", path.read_text("utf-8")), path


def test_no_class_name_means_two_things():
    """The apps are left out, as oTree wants classes of the same names in each."""
    names = Counter(
        node.name
        for path in SOURCES
        if room_of_file(path) not in APPS
        for node in tree_of(path).body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_every_module_and_public_class_says_what_it_is_for():
    silent = []
    for path in (path for path in SOURCES if room_of_file(path) not in APPS):
        tree = tree_of(path)
        classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
        for node in (tree, *(each for each in classes if not each.name.startswith("_"))):
            if not ast.get_docstring(node):
                silent.append(f"{path} {getattr(node, 'name', '')}")
    assert silent == []


@pytest.mark.outside
def test_serving_imports_no_heavy_library(tmp_path):
    create_project(tmp_path)
    lend_bytecode(tmp_path)
    code = "import otree.main, sys; otree.main.setup()\n"
    code += "import otree.asgi, consent.tests; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment())
    assert b"recommender_core.models.choice.fold_in" in modules.split()
    assert not {b"torch", b"statsmodels", b"matplotlib", b"scipy"} & set(modules.split())


def test_the_servers_requirements_are_among_the_packages():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = [
        line for line in (ROOT / "requirements.txt").read_text().splitlines() if line[0] != "#"
    ]
    assert listed == declared[: len(listed)]


@pytest.mark.parametrize("record", [Participant, *ROW_TYPES])
def test_the_data_dictionary_has_every_column(record):
    section = (ROOT / "docs/data.md").read_text("utf-8").split(f"## {record.table}\n")[1]
    assert re.findall(r"^\| `(\w+)`", section.split("\n## ")[0], re.M) == columns_of(record)


def test_the_manual_names_every_command_and_flag():
    manual = (ROOT / "docs/commands.md").read_text("utf-8")
    commands = dict(typer.main.get_command(build_app()).commands)
    commands |= {f"import {name}": c for name, c in commands.pop("import").commands.items()}
    for name, command in commands.items():
        (row,) = re.findall(rf"^\| `{name}[ `].*", manual, re.M)
        described = row + manual.split("## Choosing participants")[1] * ("SELECTION" in row)
        for flag in (o for p in command.params for o in p.opts if o.startswith("--")):
            assert flag in described, (name, flag)
