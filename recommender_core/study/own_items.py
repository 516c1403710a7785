"""Fit a copied study's cards and filters to the researcher's own items."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from recommender_core.files.catalogue import COLUMNS, RECOMMENDATION, Catalogue
from recommender_core.files.settings import column_name
from recommender_core.models.recommenders.filters import option_name_for

_USUAL_FACTS = ("year", "genres")
_MOST_OPTIONS = 12
"""More boxes than these would push the list off a phone's screen."""
_USABLE_NAME = re.compile(r"[a-z0-9_]{1,40}")


def fit_facts(settings: Any, catalogue: Catalogue) -> None:
    """Let the cards show those of their facts that the new items have, and any year and genres."""
    card = settings.get("card", {})
    written = card.get("facts", []) if isinstance(card, dict) else None
    if not isinstance(written, list):
        return  # `check` reports whatever is wrong with it.
    filled = {name for item in catalogue.items for name, cell in item.cells.items() if cell}
    wanted = dict.fromkeys([*(column_name(str(name)) for name in written), *_USUAL_FACTS])
    facts = [name for name in wanted if name in filled or name in COLUMNS]
    if facts or written:
        settings.setdefault("card", {})["facts"] = facts


def fit_filters(settings: Any, folder: Path, catalogue: Catalogue) -> list[str]:
    """Give each filter that a design lets people set the new items' commonest values as options.

    A filter for which the items have no values is removed. Return a sentence on each change.
    """
    remarks = []
    for recommender in settings.get("recommenders", {}).values():
        for column, wanted in list(recommender.get("only", {}).items()):
            if not isinstance(wanted, dict):
                continue
            question = wanted["answer"]
            options = _options_from(catalogue, column, settings["languages"])
            file = _set_options(folder, question, options).relative_to(folder).as_posix()
            if options:
                remarks.append(f"The filter in {file} offers your commonest values of `{column}`.")
                continue
            del recommender["only"][column]
            if not recommender["only"]:
                del recommender["only"]
            settings.get("measures", {}).pop(question, None)
            remarks.append(
                f"The design's filter is left out. It needs a column `{column}` with at least two "
                "values in Latin letters."
            )
    return remarks


def _options_from(
    catalogue: Catalogue, column: str, languages: Sequence[str]
) -> dict[str, dict[str, str]]:
    """Return the wording of the column's commonest values by their options' names, or nothing."""
    counts: Counter[str] = Counter()
    wordings: dict[str, dict[str, str]] = {}
    for item in catalogue.pool(RECOMMENDATION):
        values = catalogue.parts_of_cell(item, column)
        translations = {each: catalogue.parts_of_cell(item, column, each) for each in languages}
        for place, value in enumerate(values):
            name = option_name_for(value)
            # MovieLens writes "(no genres listed)", which nobody should be offered.
            if _USABLE_NAME.fullmatch(name) and not value.startswith("("):
                counts[name] += 1
                wording = {
                    language: parts[place] if len(parts) == len(values) else value
                    for language, parts in translations.items()
                }
                wordings.setdefault(name, wording)
    names = sorted(name for name, _ in counts.most_common(_MOST_OPTIONS))
    return {name: wordings[name] for name in names} if len(names) > 1 else {}


def _set_options(folder: Path, question: str, options: dict[str, dict[str, str]]) -> Path:
    """Replace a question's options, or remove it if there are none. Return its file."""
    for path in folder.glob("questionnaires/*.toml"):
        questionnaire: Any = tomlkit.parse(path.read_text("utf-8"))
        for place, each in enumerate(questionnaire["questions"]):
            if each["name"] == question:
                if options:
                    del each["options"]
                    for name, wording in options.items():
                        in_one_line = tomlkit.inline_table()
                        in_one_line.update(wording)
                        each.append(tomlkit.key(["options", name]), in_one_line)
                else:
                    del questionnaire["questions"][place]
                path.write_text(tomlkit.dumps(questionnaire), "utf-8")
                return path
    raise AssertionError(f"The design does not ask `{question}`.")
