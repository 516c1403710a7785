"""Define `recstudy import`, which turns public data sets into tables to train on."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from recommender_core.cli import options
from recommender_core.errors import InputError
from recommender_core.files.results import new_folder

data_sets = typer.Typer(help="Turn a public data set into recstudy's tables.", no_args_is_help=True)
"""This group has one subcommand for each data set."""


@data_sets.command()
def jester(
    ratings: Annotated[list[Path], typer.Argument(help="Spreadsheets or CSV, zipped or not.")],
    texts: Annotated[
        Path, typer.Option(help="A table of item and text, or a zip or folder of initN.html.")
    ],
    out: options.Out,
    leave_out: Annotated[
        list[str] | None, options.repeatable("<numbers>", "Leave out these jokes, such as 1,5.")
    ] = None,
) -> None:
    """Write items.csv and ratings.csv, on a scale of 1 to 5, from Jester's files."""
    import numpy as np

    from recommender_core.papers.anchoring.jester import CITATION, read_jester

    outputs = {(out / name).resolve() for name in ("items.csv", "ratings.csv")}
    for source in (*ratings, texts):
        if source.resolve() in outputs:
            raise InputError("The output would replace this file. Name another --out.", file=source)
    data = read_jester(ratings, texts, _parse_joke_numbers(leave_out or []))
    with new_folder(out) as draft:
        data.write(draft)

    rated = np.isfinite(data.ratings)
    print(
        f"Wrote {out / 'items.csv'} with {len(data.texts):,} jokes, and {out / 'ratings.csv'} "
        f"with {rated.sum():,} ratings by {rated.any(axis=1).sum():,} people."
    )
    if data.dropped:
        print(f"Dropped {data.dropped:,} cell(s) with a value outside -10 to 10.")
    unrated = [str(joke) for column, joke in enumerate(data.texts) if not rated[:, column].any()]
    if unrated:
        print(f"No one rated these jokes. Consider --leave-out {','.join(unrated)}")
    print("Read the jokes before you show them: some are ethnic, religious or sexual.")
    print(f"Cite {CITATION}.")


def _parse_joke_numbers(lists: list[str]) -> set[int]:
    """Return the numbers in all values of `--leave-out`, each of which is a list such as "1,5"."""
    words = re.findall(r"[^\s,;]+", ",".join(lists))
    for word in words:
        if not re.fullmatch(r"[0-9]{1,6}", word):
            raise InputError(f"--leave-out takes jokes' numbers, such as 1,5; found {word!r:.40}.")
    return {int(word) for word in words}


@data_sets.command()
def movielens(
    path: Annotated[Path, typer.Argument(help="GroupLens's zip, or its unpacked folder.")],
    out: options.Out,
    top: Annotated[
        int, typer.Option(min=2, max=20_000, help="Keep this many of the most rated films.")
    ] = 200,
) -> None:
    """Write items.csv, ratings.csv and, if there are genders, users.csv from MovieLens."""
    from recommender_core.files.training_data.movielens import CITATION, TERMS, read_movielens

    data = read_movielens(path, top)
    with new_folder(out) as draft:
        data.write(draft)

    print(
        f"Wrote {out / 'items.csv'} with {len(data.catalogue.ids):,} films, and "
        f"{out / 'ratings.csv'} with {len(data.ratings):,} ratings by {len(data.users):,} people."
    )
    if data.genders:
        counts = sorted(Counter(data.genders.values()).items())
        by_gender = ", ".join(f"{count:,} {gender}" for gender, count in counts)
        print(f"Wrote {out / 'users.csv'}: {by_gender}.")
    else:
        print("This data set has no genders. MovieLens 100K and 1M have them.")
    print(*data.notes, f"Cite {CITATION}.", TERMS, sep="\n")
