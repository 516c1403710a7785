"""Read and write the section [training], in a study.toml or in a file of its own."""

from pathlib import Path

import tomlkit

from recommender_core.errors import InputError, InputErrors
from recommender_core.files.settings import Settings
from recommender_core.files.toml_file import read_settings
from recommender_core.models.choice.settings import TrainingSettings


class _TrainingFile(Settings):
    training: TrainingSettings


def read_training(path: Path) -> TrainingSettings:
    """Read the settings from a training.toml, as `recstudy tune` writes it."""
    if not path.is_file():
        raise InputError("There is no such file. Name the training.toml of `tune`.", file=path)
    problems: list[InputError] = []
    content = read_settings(path, _TrainingFile, problems)
    if problems:
        raise InputErrors(problems)
    return content.training


def write_training(settings: TrainingSettings, path: Path) -> None:
    """Put the settings into a TOML file, and keep all else in it, comments included."""
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    if "training" not in document:
        document["training"] = tomlkit.table()
    document["training"].update(settings.model_dump())
    # A running server must never meet half a file.
    draft = path.with_suffix(".partial")
    draft.write_text(tomlkit.dumps(document), "utf-8")
    draft.replace(path)
