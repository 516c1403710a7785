"""Whether, in every cell, each step comes after what it needs and has enough items left."""

from collections import Counter
from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.assignment import Cell, cells_of
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.trained_models import MODEL_CLASSES
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION


def order_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    names = Counter(page.name for placed in sequence.placed for page in sequence.pages_of(placed))
    for name in (name for name, count in (names + Counter(["exit"])).items() if count > 1):
        yield f"steps.{name}", f"Another page is named `{name}`. Give this step another `name`."
    cells = cells_of(study.plan.assigned_in(sequence.mode))
    found: dict[Finding, list[Cell]] = {}
    for cell in cells:
        for finding in dict.fromkeys(_on_the_way(study, sequence, cell)):
            found.setdefault(finding, []).append(cell)
    for (place, message), where in found.items():
        levels = ", ".join(f"{factor} = {level}" for factor, level in where[0].items())
        yield place, message if len(where) == len(cells) else f"With {levels}: {message}"


def _on_the_way(study: Study, sequence: Sequence, cell: Cell) -> Iterator[Finding]:
    catalogue = study.catalogue
    pool = catalogue.pool(RECOMMENDATION)
    is_one_pool = pool == catalogue.pool(ELICITATION)
    given: set[str] = set()
    used = {"shown": 0, "rated": 0}
    room = {"shown": ("recommendation pool", len(pool)), "rated": ("catalogue", len(catalogue.ids))}
    for _, screen in sequence.met_in(cell):
        place = f"steps.{screen.name}"
        for need in sorted(screen.needs - MODEL_CLASSES.keys()):
            if not given.intersection(need.split(" or ")):
                yield place, _too_early(screen.name, need)
        if screen.items_avoid and catalogue.ids:
            where, size = room[screen.items_avoid]
            needed = used[screen.items_avoid] + screen.items_shown
            if needed > size:
                cause = f"The {where} is too small: it has {size} items, and by this step a person"
                yield place, f"{cause} may need {needed}. Add items, or lower the numbers."
        given |= {*screen.provides, f"step {screen.name}"}
        used["shown"] += screen.items_shown + screen.items_to_choose_from * is_one_pool
        used["rated"] += screen.items_shown * (screen.series == "ratings")


def _too_early(step: str, need: str) -> str:
    if need.startswith("step "):
        return f"The step `{step}` needs the {need} before it. Move one of them."
    cause = f"The step `{step}` needs the person's {need}, and no step before it collects them"
    types = " or ".join(f'"{name}"' for name in need.split(" or "))
    return f"{cause}. Put a step of type {types} first."
