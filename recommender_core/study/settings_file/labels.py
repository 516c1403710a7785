"""Read the labels of a study.toml, which stand beside the parts that they name."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recommender_core.errors import InputError
from recommender_core.experiment.plan.labels import Labels, plural_of
from recommender_core.study.settings_file.sections import StudyFile


def join_names_of_measures(content: dict[str, Any], path: Path, problems: list[InputError]) -> None:
    """Change `content` so that [measures.offer.seconds] reads as [measures."offer.seconds"].

    TOML takes the former for a table within a table.
    """
    if not isinstance(content.get("measures"), dict):
        return
    entries: dict[str, Any] = {}
    for name, entry in content["measures"].items():
        for full_name, own_keys in _entries_within(name, entry):
            if full_name in entries:
                message = "This stands here twice, with and without quotation marks. Keep one."
                problems.append(InputError(message, file=path, place=f"measures.{full_name}"))
            entries[full_name] = own_keys
    content["measures"] = entries


def _entries_within(name: str, entry: Any) -> Iterator[tuple[str, Any]]:
    """Yield the entry of this name, and those of the longer names that begin with it."""
    if not isinstance(entry, dict):
        yield name, entry
        return
    inner = {key: v for key, v in entry.items() if isinstance(v, dict) and key != "levels"}
    own_keys = {key: value for key, value in entry.items() if key not in inner}
    if own_keys or not inner:
        yield name, own_keys
    for key, value in inner.items():
        yield from _entries_within(f"{name}.{key}", value)


def labels_in(file: StudyFile, path: Path, problems: list[InputError]) -> Labels:
    """Gather the labels from all sections of the file."""
    factors, measures = file.factors.items(), file.measures.items()
    levels = {name: factor.level_labels for name, factor in factors if factor.level_labels}
    for name, measure in measures:
        if measure.levels and name in file.factors:
            message = f"`{name}` is a factor. Label its levels under [factors]."
            problems.append(InputError(message, file=path, place=f"measures.{name}.levels"))
        elif measure.levels:
            levels[name] = measure.levels
    item, items = (file.item, plural_of(file.item)) if isinstance(file.item, str) else file.item
    return Labels(
        factors={name: factor.label for name, factor in factors if factor.label},
        levels=levels,
        measures={name: measure.label for name, measure in measures if measure.label},
        hypotheses={each.name: each.label for each in file.hypotheses if each.label},
        item=item,
        items=items,
    )
