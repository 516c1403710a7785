"""The designs that `recstudy new` starts from: study folders, less what they have in common."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recommender_core.errors import InputError
from recommender_core.files.project import bundled_project
from recommender_core.files.toml_file import read_toml
from recommender_core.study.loading import find_study

DESIGNS, COMMON = "designs", "common"


def design_folders() -> dict[str, Path]:
    """By name. The project's own come before the package's."""
    places = (bundled_project() / DESIGNS, Path(DESIGNS))
    files = (path for place in places for path in place.glob("[!.]*/study.toml"))
    return dict(sorted({path.parent.name: path.parent for path in files}.items()))


def find_source(name: str) -> Path:
    """A study, or else a design."""
    try:
        return find_study(name)
    except InputError as error:
        designs = design_folders()
        if name in designs:
            return designs[name]
        raise InputError(f"{error.message} The designs are: {', '.join(designs)}.") from None


def is_design(folder: Path) -> bool:
    return folder.resolve().parent.name == DESIGNS


def copy_common_parts(design: Path, target: Path, with_catalogue: bool) -> None:
    """The questionnaires that it names, and the made-up films unless it has items of its own."""
    common = design.resolve().parent / COMMON
    named = set(_strings_in(read_toml(design / "study.toml")))
    files = [path for path in common.glob("questionnaires/*.toml") if path.stem in named]
    if with_catalogue and not (design / "items.csv").exists():
        files += [common / "items.csv", common / "model.npz"]
    for path in files:
        copy = target / path.relative_to(common)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(inner)
