"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys
import tomllib

import pytest
import typer.main

from recommender_core.cli import build_app
from recommender_core.experiment.records import ROW_TYPES, Participant, columns_of
from recommender_core.files.layout import APPS
from recommender_core.files.project import create_project
from tests.support.server import environment
from tests.support.studies import ROOT

LAYERS = [
    {"errors"},
    {"files"},
    {"metrics", "rating", "models"},
    {"experiment"},
    {"migrations"},
    {"study"},
    {"analysis"},
    {"papers"},
    {"tools"},
    {"cli", "study_pages"},
    {*APPS},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
SOURCES = [
    p for part in ("recommender_core", "study_pages", *APPS) for p in (ROOT / part).rglob("*.py")
]


def package_of(module):
    return module.removeprefix("recommender_core.").split(".")[0]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (package_of(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (package_of(f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_run_one_way():
    for path in SOURCES:
        own = package_of(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for other in set(imports_of(path)) - {own}:
            assert LEVEL.get(other, -1) < LEVEL.get(own, 99), f"{path} imports {other}"
            assert other != "torch", path
            assert other not in ("otree", "study_pages") or "recommender_core" not in path.parts, (
                path
            )


def test_serving_imports_no_heavy_library(tmp_path):
    create_project(tmp_path)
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


def test_the_manuals_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
        for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
            assert (page.parent / target).exists(), (page, target)
