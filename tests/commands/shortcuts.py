"""Spare the tests of payments and recruiting from reading the same study or export many times."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import pytest

from recommender_core.analysis.export import reader
from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.description import Description
from recommender_core.study import loading

_results = {}
_exports_in_memory = {}


def _once_per_content(read, path):
    """Return `read(path)`, which is called only once for each path and content of its files."""
    digest = hashlib.sha256()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file():
            digest.update(str(file).encode() + file.read_bytes())
    key = read.__name__, path, digest.digest()
    if key not in _results:
        _results[key] = read(path)
    return _results[key]


@pytest.fixture
def reading_once(monkeypatch):
    """Let the commands share what they load, and find the exports of `export_in_memory`."""
    inspect_study, read_export = loading.inspect_study, reader.read_export

    def inspect_fully(folder):
        study, problems, warnings = inspect_study(folder)
        return study, problems, list(warnings)

    def find_study(folder, with_model=True):
        assert with_model
        return _once_per_content(inspect_fully, folder)

    def find_export(path):
        if path in _exports_in_memory:
            return _exports_in_memory[path]
        return _once_per_content(read_export, path)

    monkeypatch.setattr(loading, "inspect_study", find_study)
    monkeypatch.setattr(reader, "read_export", find_export)
    yield
    _exports_in_memory.clear()


def export_in_memory(study, walks, name="export"):
    """Return a name under which a command finds these walks' export, although there is no file."""
    tables = {"participants": [asdict(walk.person) for walk in walks]}
    for walk in walks:
        for row in walk.rows:
            owner = {"participant": walk.person.participant}
            tables.setdefault(row.table, []).append(asdict(row) | owner)
    key = study.fingerprint, study.name, repr(tables)
    if key not in _results:
        _results[key] = Export.from_records([Description.of(study)], tables)
    _exports_in_memory[Path(name)] = _results[key]
    return name
