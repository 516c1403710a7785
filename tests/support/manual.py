"""Carrying out the manual's code blocks."""

import re
import shlex
import tomllib
from pathlib import Path

from recommender_core.experiment.content.texts import flattened
from tests.support.server import run_otree
from tests.support.studies import ROOT, edit_toml


def follow(page, recstudy, monkeypatch, heading=None):
    """Returns the commands that were run."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    commands = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if language == "sh":
            commands += [_run(line, recstudy, monkeypatch) for line in block.splitlines()]
            continue
        path = Path(block.split()[1].rstrip(","))
        if path.exists():
            edit_toml(path, _changes(path, block))
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_text(block, "utf-8")
    return commands


def _changes(path, block):
    """An entry of [[steps]] and the like changes the one of its name, or else is added."""
    old, changes = tomllib.loads(path.read_text("utf-8")), dict(flattened(tomllib.loads(block)))
    before = re.search(r", before (\w+)", block.partition("\n")[0])
    for key in changes.keys() & {"steps", "debrief", "hypotheses"}:
        entries = old.get(key, [])
        for entry in changes[key]:
            names = [each.get("name", each.get("type")) for each in entries]
            if entry["name"] in names:
                entries[names.index(entry["name"])] |= entry
            else:
                entries.insert(names.index(before[1]) if before else len(names), entry)
        changes[key] = entries
    return changes


def _run(line, recstudy, monkeypatch):
    match shlex.split(line):
        case ["cd", folder]:
            monkeypatch.chdir(folder)
        case ["rm", file]:
            Path(file).unlink()
        case ["otree", *arguments]:
            played = run_otree(Path.cwd(), *arguments)
            assert played.returncode == 0, played.stderr[-2000:]
        case ["recstudy", *arguments]:
            result = recstudy(*arguments)
            assert result.status == 0, (line, result)
        case _:
            raise AssertionError(f"No test can run: {line}")
    return line
