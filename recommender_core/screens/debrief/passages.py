"""Which passages of the debrief are true of one person.

That depends on their cell and on how far they came. The last page uses this module, and so does
`recstudy payments` for its message to those who left without seeing that page. A passage is named
by the key of its text.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from recommender_core.design.assignment import cells_of
from recommender_core.design.by_level import factors_in
from recommender_core.design.plan import Passage
from recommender_core.design.timeline import PlacedStep, matches
from recommender_core.materials.texts import Defaults, Texts, worded
from recommender_core.screens.contract import Screen
from recommender_core.screens.rating_displays.showing import PREDICTIONS, passage_on_predictions
from recommender_core.screens.sequence import Sequence, settings_of

COMPARED = "debrief.compared"
_WE_COMPARE_EN = "We compare several ways of making recommendations."
_WE_COMPARE_DE = "Wir vergleichen mehrere Arten, Empfehlungen zu erzeugen."
PASSAGE_TEXTS: Defaults = {
    "debrief.left_early": worded(
        "You did not go through the whole study, but we still owe you an explanation. Some of it "
        "may concern pages that you did not see.",
        "Sie haben die Studie nicht ganz durchlaufen, aber wir schulden Ihnen trotzdem eine "
        "Erklärung. Manches davon kann Seiten betreffen, die Sie nicht gesehen haben.",
    ),
    COMPARED: worded(
        f"{_WE_COMPARE_EN} Chance decided which you saw.",
        f"{_WE_COMPARE_DE} Der Zufall hat entschieden, welche Sie gesehen haben.",
    ),
    f"{COMPARED}_shuffled": worded(
        f"{_WE_COMPARE_EN} Chance decided which you saw, and in what order.",
        f"{_WE_COMPARE_DE} Der Zufall hat entschieden, welche Sie gesehen haben und in welcher "
        "Reihenfolge.",
    ),
    f"{COMPARED}_all": worded(
        f"{_WE_COMPARE_EN} You saw each of them.", f"{_WE_COMPARE_DE} Sie haben jede davon gesehen."
    ),
    f"{COMPARED}_all_shuffled": worded(
        f"{_WE_COMPARE_EN} You saw each of them, and chance decided their order.",
        f"{_WE_COMPARE_DE} Sie haben jede davon gesehen, in zufälliger Reihenfolge.",
    ),
}
_STEPS_IN_THE_RESEARCHERS_WORDS = ("text", "page")


class StepMet(NamedTuple):
    placed: PlacedStep
    screen: Screen[Any]


def recommender_key(name: str) -> str:
    return f"debrief.recommender.{name}"


def steps_met(
    sequence: Sequence, cell: Mapping[str, str], last_step: str | None = None
) -> list[StepMet]:
    """Return the steps on the way of someone in this cell, up to and including `last_step`."""
    assigned = sequence.plan.assigned_in(sequence.mode)
    if all(cell.get(factor) in levels for factor, levels in assigned.items()):
        way = [StepMet(*step) for step in sequence.met_in(cell)]
    else:
        # They left before a cell was drawn, or the study no longer has their cell.
        untreated = (placed for placed in sequence.placed if placed.step.name in sequence.untreated)
        way = [StepMet(placed, sequence.screen(placed.step, {})) for placed in untreated]
    names = [step.placed.name for step in way]
    return way[: names.index(last_step) + 1] if last_step in names else way


def finishers_debrief(
    sequence: Sequence,
    texts: Texts,
    cell: Mapping[str, str],
    recommenders_met: Collection[str],
    disclosures: Collection[str],
) -> list[str]:
    """Return the passages for someone who went through the whole experiment."""
    plan = sequence.plan
    met = steps_met(sequence, cell)
    passages = ["debrief.body"]
    if len(sequence.recommenders) > 1:
        passages.append(_on_the_comparison(sequence, texts, met, recommenders_met))
    passages += [_key(passage) for passage in plan.debrief if not passage.when]
    passages += map(recommender_key, recommenders_met)
    passages += _as_true_after(met, texts, disclosures)
    passages += [_key(passage) for passage in _passages_of_cell(sequence, cell)]
    return passages


def leavers_debrief(
    sequence: Sequence,
    texts: Texts,
    cell: Mapping[str, str],
    last_step: str,
    recommenders_met: Collection[str] = (),
) -> list[str]:
    """Return the passages for someone whose last step, such as `offer.2`, was not the study's last.

    There are none if nothing that they saw can have misled them.
    """
    met = steps_met(sequence, cell, last_step)
    if not any(_calls_for_a_debrief(sequence, step) for step in met):
        return []
    factors_met = {factor for step in met for factor in _factors_shaping(sequence, step)}
    disclosures = list(dict.fromkeys(key for step in met for key in step.screen.disclosures))
    passages = ["debrief.left_early", "debrief.body"]
    passages += [_key(passage) for passage in sequence.plan.debrief if not passage.when]
    passages += map(recommender_key, recommenders_met)
    passages += _as_true_after(met, texts, disclosures)
    passages += [
        _key(passage)
        for passage in _passages_of_cell(sequence, cell)
        if factors_met & passage.when.keys()
    ]
    return passages


def _key(passage: Passage) -> str:
    return f"debrief.{passage.name}"


def _passages_of_cell(sequence: Sequence, cell: Mapping[str, str]) -> Iterator[Passage]:
    """Those with a `when` that the cell meets. Everybody gets every level of a within factor."""
    for passage in sequence.plan.debrief:
        between = {f: levels for f, levels in passage.when.items() if f not in sequence.plan.within}
        if passage.when and matches(between, cell):
            yield passage


def _as_true_after(met: list[StepMet], texts: Texts, disclosures: Collection[str]) -> list[str]:
    """What is true of the predictions depends on all the steps that showed some."""
    on_predictions = passage_on_predictions((step.screen for step in met), texts)
    return [on_predictions if key == PREDICTIONS else key for key in disclosures]


def _factors_shaping(sequence: Sequence, met: StepMet) -> set[str]:
    step = met.placed.step
    return {*step.when, *factors_in(settings_of(step, sequence.plan.factors))}


def _calls_for_a_debrief(sequence: Sequence, met: StepMet) -> bool:
    if met.screen.disclosures or met.screen.recommenders or _factors_shaping(sequence, met):
        return True
    # A passage for everybody may take back a cover story, which only such a step can have told.
    has_passage_for_all = any(not passage.when for passage in sequence.plan.debrief)
    return has_passage_for_all and met.placed.step.type in _STEPS_IN_THE_RESEARCHERS_WORDS


def _on_the_comparison(
    sequence: Sequence, texts: Texts, met: list[StepMet], recommenders_met: Collection[str]
) -> str:
    """Say what chance decided for this person: which recommenders they saw, or their order."""
    exact = COMPARED
    if set(recommenders_met) >= set(sequence.recommenders):
        exact += "_all"
    if len(recommenders_met) > 1 and _chance_decided_the_order(sequence, met):
        exact += "_shuffled"
    return texts.most_exact(COMPARED, exact)


def _chance_decided_the_order(sequence: Sequence, met: list[StepMet]) -> bool:
    if any(len(step.screen.recommenders) > 1 for step in met):
        return True  # Lists side by side always come in a drawn order.
    own = _recommenders_in_order(met)
    cells = cells_of(sequence.plan.assigned_in(sequence.mode))
    others = (_recommenders_in_order(steps_met(sequence, cell)) for cell in cells)
    return any(other != own and set(other) == set(own) for other in others)


def _recommenders_in_order(met: list[StepMet]) -> list[str]:
    return list(dict.fromkeys(name for step in met for name in step.screen.recommenders))
