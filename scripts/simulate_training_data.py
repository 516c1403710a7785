"""Write the simulated choices and ratings from which `make demo` trains the bundled models."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.catalogue import POOLS, Catalogue, read_catalogue
from recommender_core.files.tables.writing import write_table
from recommender_core.models.random_draws import deal_sets

STUDIES = Path(__file__).parent.parent / "studies"
FILMS = STUDIES.parent / "designs" / "common" / "items.csv"
PEOPLE = {"female": 210, "male": 74}
FILM_VIEWERS_PER_GROUP = 150
SETS_PER_POOL = 20
RATERS, RATINGS_EACH = 1500, 60
# The directions are those of Krause et al. (2025), section 4.1. The sizes are ours.
FEMALE_EFFECT = {
    "Sports": 0.7,
    "Culture": 0.4,
    "Languages": 0.35,
    "Media": -0.5,
    "Society": -0.45,
    "Soft Skills": -0.35,
}
# These effects are made up, so that the design `placebo` has a stereotype to remove.
FEMALE_EFFECT_ON_FILMS = {"Romance": 1.2, "Drama": 0.8, "Action": -1.2, "Science fiction": -0.8}
RELATED = (
    ("Sports", "Health"),
    ("Health", "Personal Development", "Psychology"),
    ("History", "Society", "Philosophy"),
    ("Soft Skills", "Economy"),
    ("Media", "Science"),
    ("Languages", "Culture"),
)


def tastes(catalogue: Catalogue, people: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return simulated tastes, as people by items.

    A person has a liking for each category, and one that related categories share.
    """
    categories = [item.category for item in catalogue.items]
    themes = [*((name,) for name in dict.fromkeys(categories)), *RELATED]
    loadings = np.zeros((len(themes), len(categories)))
    for row, theme in enumerate(themes):
        in_theme = [category in theme for category in categories]
        loadings[row, in_theme] = 1 / len(theme) ** 0.5
    return rng.standard_normal((people, len(themes))) @ loadings


def choice_rows(
    items: Path, female_effect: dict[str, float], groups: list[str], rng: np.random.Generator
) -> Iterator[list[object]]:
    """Yield the rows of a table of choices, for one simulated person per entry of `groups`."""
    catalogue = read_catalogue(items)
    effects = np.array([female_effect.get(item.category, 0) for item in catalogue.items])
    effects += rng.normal(0, 0.1, len(effects))
    signs = np.where(np.array(groups) == "female", 1, -1)
    appeal = rng.normal(0, 0.35, len(effects))
    if "popularity" in catalogue.own_columns:
        appeal += 0.4 * np.log([int(catalogue.cell(item, "popularity")) for item in catalogue.ids])
    for user, row in enumerate(tastes(catalogue, len(groups), rng) + np.outer(signs, effects)):
        utility = dict(zip(catalogue.ids, row + appeal, strict=True))
        sets = []
        for pool in POOLS:
            sets += deal_sets(catalogue.pool(pool), SETS_PER_POOL, 4, rng)
        for number, options in enumerate(sets, start=1):
            chosen = max(options, key=lambda item: utility[item] + rng.gumbel())
            yield from ([user, number, item, item == chosen, True] for item in options)


def rating_rows(rng: np.random.Generator) -> Iterator[list[object]]:
    """Yield the rows of a table of simulated ratings of the jokes."""
    catalogue = read_catalogue(STUDIES / "jokes" / "items.csv")
    appeal = rng.normal(3.0, 0.35, len(catalogue.ids))
    for user, taste in enumerate(tastes(catalogue, RATERS, rng)):
        felt = appeal + rng.normal(0, 0.45) + 0.5 * taste + rng.normal(0, 0.6, len(appeal))
        ratings = np.clip(np.rint(2 * felt) / 2, 1, 5)
        for row in rng.permutation(len(appeal))[:RATINGS_EACH]:
            yield [user, catalogue.ids[row], ratings[row], True]


def main(folder: Path) -> None:
    """Write the simulated data for the courses, the jokes and the films to the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(2025)
    groups = [group for group, count in PEOPLE.items() for _ in range(count)]
    write_table(folder / "simulated_users.csv", ["user", "group"], enumerate(groups))
    choice_header = ["user", "choice_set", "item", "chosen", "simulated"]
    courses = choice_rows(STUDIES / "courses" / "items.csv", FEMALE_EFFECT, groups, rng)
    write_table(folder / "simulated_choices.csv", choice_header, courses)
    header = ["user", "item", "rating", "simulated"]
    write_table(folder / "simulated_ratings.csv", header, rating_rows(rng))
    groups = [*PEOPLE] * FILM_VIEWERS_PER_GROUP
    write_table(folder / "simulated_film_users.csv", ["user", "group"], enumerate(groups))
    films = choice_rows(FILMS, FEMALE_EFFECT_ON_FILMS, groups, rng)
    write_table(folder / "simulated_film_choices.csv", choice_header, films)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
