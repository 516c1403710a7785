"""Carry out the code blocks of a page of the manual, as a reader would."""

import re
import shlex
import tomllib
from pathlib import Path

from recommender_core.experiment.content.texts import flattened
from tests.support.server import run_otree
from tests.support.studies import ROOT, edit_toml


def follow(page, recstudy, monkeypatch, heading=None):
    """Carry out the blocks of a page or of one section, and return the commands that were run.

    An `sh` block holds commands. Any other block names a file in its first line, which is created,
    or edited if it exists.
    """
    text = (ROOT / "docs" / page).read_text("utf-8")
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    commands = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if language == "sh":
            for line in block.splitlines():
                _run_command(line, recstudy, monkeypatch)
                commands.append(line)
            continue
        path = Path(block.split()[1].rstrip(","))
        if path.exists():
            edit_toml(path, _settings_to_change(path, block))
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_text(block, "utf-8")
    return commands


def _settings_to_change(path, block):
    """Return the block's settings by their dotted keys, with lists merged into those of the file.

    An entry of [[steps]] or the like changes the entry of its name. A new entry is added at the
    end, unless the block's first line says ", before NAME".
    """
    in_file = tomllib.loads(path.read_text("utf-8"))
    changes = dict(flattened(tomllib.loads(block)))
    before = re.search(r", before (\w+)", block.partition("\n")[0])
    for key in changes.keys() & {"steps", "debrief", "hypotheses"}:
        entries = in_file.get(key, [])
        for entry in changes[key]:
            names = [each.get("name", each.get("type")) for each in entries]
            if entry["name"] in names:
                entries[names.index(entry["name"])] |= entry
            elif before:
                entries.insert(names.index(before[1]), entry)
            else:
                entries.append(entry)
        changes[key] = entries
    return changes


def _run_command(line, recstudy, monkeypatch):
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
            assert (result.status, result.err) == (0, ""), (line, result)
        case _:
            raise AssertionError(f"No test can run: {line}")
