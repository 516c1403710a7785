"""Turn the data.pkl of Krause et al. (2024), doi:10.1145/3641291, into recstudy's tables.

python scripts/convert_course_choices.py data.pkl FOLDER
"""

import argparse
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION
from recommender_core.files.results import new_folder
from recommender_core.files.tables.writing import write_table

USER, CHOSEN, OPTIONS, SET_TYPE, ELICITED, RECOMMENDED, RANKINGS = 0, 2, 3, 4, 5, 6, 9
ADVICE = (
    "Use data/user_study/data.pkl from github.com/krauthorDFKI/DiscreteChoiceForBiasMitigation."
)
_RECONSTRUCT = np.empty(0).__reduce__()[0]
_ALLOWED = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("numpy.core.multiarray", "_reconstruct"): _RECONSTRUCT,
    ("numpy._core.multiarray", "_reconstruct"): _RECONSTRUCT,
}


class ArraysOnly(pickle.Unpickler):
    """A pickle may call any function that it names. This one can name only numpy's arrays."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not an array")
        return _ALLOWED[module, name]


def tables_of(data: Any) -> dict[str, list[list[object]]]:
    """Return each table's header and rows, by file name."""
    choices: list[list[object]] = [["user", "choice_set", "item", "chosen", "exposure"]]
    sets_so_far: dict[int, int] = {}
    columns = (data[part].tolist() for part in (USER, CHOSEN, OPTIONS, SET_TYPE))
    for user, chosen, options, kind in zip(*columns, strict=True):
        sets_so_far[user] = sets_so_far.get(user, 0) + 1
        exposure = "overexposed" if kind == "BIAS" else "uniform"
        choices += [[user, sets_so_far[user], item, item == chosen, exposure] for item in options]
    pools = dict.fromkeys(data[ELICITED], ELICITATION)
    pools |= dict.fromkeys(data[RECOMMENDED], RECOMMENDATION)
    # The titles were not published.
    items: list[list[object]] = [[item, f"Course {item}", pools[item]] for item in sorted(pools)]
    rankings: list[list[object]] = []
    for user, order in enumerate(data[RANKINGS].tolist()):
        rankings += [[user, item, rank] for rank, item in enumerate(order, start=1)]
    return {
        "choices.csv": choices,
        "items.csv": [["item", "title", "pool"], *items],
        "rankings.csv": [["user", "item", "rank"], *rankings],
    }


def convert(source: Path, folder: Path) -> None:
    """Read the published pickle, and write its tables to a new folder."""
    with source.open("rb") as file:
        try:
            tables = tables_of(ArraysOnly(file).load())
        except Exception as error:  # A damaged pickle may raise anything.
            message = f"This is not the published data set: {error}. {ADVICE}"
            raise InputError(message, file=source) from None
    with new_folder(folder) as draft:
        for name, (header, *rows) in tables.items():
            write_table(draft / name, list(map(str, header)), rows)
    print(f"Wrote {', '.join(tables)} to {folder}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    try:
        convert(**vars(parser.parse_args()))
    except (InputError, OSError) as problem:
        sys.exit(f"Error: {problem}")
