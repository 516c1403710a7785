"""Choose the passages of the debrief that are true of one participant.

That depends on their cell, on the answers that branched their way, and on how far they came. The
last page uses this module, and so does `recstudy payments` for its message to those who left
without seeing that page. A passage is named by the key of its text.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from recommender_core.experiment.anchors import ACCURATE
from recommender_core.experiment.content.texts import Defaults, Texts, bilingual
from recommender_core.experiment.outline import declared_settings, recommender_choosers
from recommender_core.experiment.plan.by_level import factors_in
from recommender_core.experiment.plan.plan import ROUND, Passage
from recommender_core.experiment.plan.timeline import PlacedStep, applies_at
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.parts.predictions import (
    PredictionSettings,
    passage_on_predictions,
)
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence

COMPARED = "debrief.compared"
SOME_LISTS = "debrief.lists.some"
_WE_COMPARE_EN = "We compare several ways of making recommendations."
_WE_COMPARE_DE = "Wir vergleichen mehrere Arten, Empfehlungen zu erzeugen."
PASSAGE_TEXTS: Defaults = {
    "debrief.left_early": bilingual(
        "You did not go through the whole study, but we still owe you an explanation. Some of it "
        "may concern pages that you did not see.",
        "Sie haben die Studie nicht ganz durchlaufen, aber wir schulden Ihnen trotzdem eine "
        "Erklärung. Manches davon kann Seiten betreffen, die Sie nicht gesehen haben.",
    ),
    SOME_LISTS: bilingual(
        "Chance decided which of the following systems made your lists, so only some of these "
        "descriptions apply to you.",
        "Der Zufall hat entschieden, welche der folgenden Systeme Ihre Listen erzeugt haben. "
        "Deshalb treffen nur manche dieser Beschreibungen auf Sie zu.",
    ),
    f"{SOME_LISTS}_by_answers": bilingual(
        "Your own answers had a part in deciding which of the following systems made your lists, "
        "so only some of these descriptions may apply to you.",
        "Ihre eigenen Antworten haben mitentschieden, welche der folgenden Systeme Ihre Listen "
        "erzeugt haben. Deshalb treffen vielleicht nur manche dieser Beschreibungen auf Sie zu.",
    ),
    COMPARED: bilingual(
        f"{_WE_COMPARE_EN} Chance decided which you saw.",
        f"{_WE_COMPARE_DE} Der Zufall hat entschieden, welche Sie gesehen haben.",
    ),
    f"{COMPARED}_shuffled": bilingual(
        f"{_WE_COMPARE_EN} Chance decided which you saw, and in what order.",
        f"{_WE_COMPARE_DE} Der Zufall hat entschieden, welche Sie gesehen haben und in welcher "
        "Reihenfolge.",
    ),
    f"{COMPARED}_by_answers": bilingual(
        f"{_WE_COMPARE_EN} Your own answers had a part in deciding which you saw.",
        f"{_WE_COMPARE_DE} Ihre eigenen Antworten haben mitentschieden, welche Sie gesehen haben.",
    ),
    f"{COMPARED}_all": bilingual(
        f"{_WE_COMPARE_EN} You saw each of them.", f"{_WE_COMPARE_DE} Sie haben jede davon gesehen."
    ),
    f"{COMPARED}_all_shuffled": bilingual(
        f"{_WE_COMPARE_EN} You saw each of them, and chance decided their order.",
        f"{_WE_COMPARE_DE} Sie haben jede davon gesehen, in zufälliger Reihenfolge.",
    ),
}
_STEPS_IN_THE_RESEARCHERS_WORDS = ("text", "page")


class StepMet(NamedTuple):
    """A StepMet is a step on one participant's way, with the screen that they got."""

    placed: PlacedStep
    screen: Screen[Any]


class Draws(NamedTuple):
    """Draws holds what chance and answers decided within a person's cell, as far as it is known."""

    recommenders: Collection[str] = ()
    """The recommenders that the person met."""
    are_recommenders_certain: bool = True
    """This is False if they saw only some of those recommenders, and nothing says which."""
    anchors: Mapping[str, Collection[str]] = {}
    """The kinds of prediction that each step's items got."""
    branches_taken: Mapping[str, Mapping[str, str]] = {}
    """In a study that branches, the answers that each step went by, for every step that was met."""
    answers: Mapping[str, float | str] = {}
    """The person's last answers."""


def recommender_key(name: str) -> str:
    """Return the key of the passage that describes a recommender."""
    return f"debrief.recommender.{name}"


def passage_key(passage: Passage) -> str:
    """Return the key of a passage that the study declares."""
    return f"debrief.{passage.name}"


def steps_met(
    sequence: Sequence,
    cell: Mapping[str, str],
    last_step: str | None = None,
    branches_taken: Mapping[str, Mapping[str, str]] | None = None,
) -> list[StepMet]:
    """Return the steps on the way of someone in this cell, up to and including `last_step`.

    A question may be asked again, so the last answers would not tell which steps were met. That is
    why a study that branches needs `branches_taken`, as in Draws.
    """
    assigned = sequence.plan.assigned_in(sequence.mode)
    # They may have left before a cell was drawn, or an edit may have removed their cell.
    has_cell = all(cell.get(factor) in levels for factor, levels in assigned.items())
    way = []
    for placed in sequence.placed:
        is_skipped = bool(branches_taken and placed.name not in branches_taken)
        if is_skipped or not (has_cell or placed.step.name in sequence.untreated):
            continue
        taken = branches_taken[placed.name] if branches_taken else {}
        options = sequence.plan.answer_options  # An edit may have removed some since.
        answers = {name: each for name, each in taken.items() if each in options.get(name, ())}
        levels = sequence.levels_at(placed, {**cell, **answers})
        if sequence.outline.is_met(placed.step, levels):
            way.append(StepMet(placed, sequence.screen(placed.step, levels)))
    names = [step.placed.name for step in way]
    return way[: names.index(last_step) + 1] if last_step in names else way


def finishers_debrief(
    sequence: Sequence, texts: Texts, cell: Mapping[str, str], draws: Draws
) -> list[str]:
    """Return the passages for someone who went through the whole experiment."""
    met = steps_met(sequence, cell, branches_taken=draws.branches_taken)
    passages = ["debrief.body"]
    if len(sequence.recommenders) > 1 and draws.recommenders:
        passages.append(_passage_on_comparison(sequence, texts, cell, met, draws))
    passages += [passage_key(passage) for passage in sequence.plan.debrief if not passage.when]
    passages += map(recommender_key, draws.recommenders)
    passages += _passages_on_anchors(met, texts, draws, left_early=False)
    passages += map(passage_key, _passages_that_apply(sequence, cell, met, draws))
    return passages


def leavers_debrief(
    sequence: Sequence, texts: Texts, cell: Mapping[str, str], last_step: str, draws: Draws
) -> list[str]:
    """Return the passages for someone whose last step, such as `offer.2`, was not the study's last.

    There are none if nothing that they saw can have misled them, as in a pilot.
    """
    met = steps_met(sequence, cell, last_step, draws.branches_taken)
    if sequence.mode == PILOT or not any(_calls_for_a_debrief(sequence, step) for step in met):
        return []
    passages = ["debrief.left_early", "debrief.body"]
    passages += [passage_key(passage) for passage in sequence.plan.debrief if not passage.when]
    if not draws.are_recommenders_certain:
        by_answers = any(any(recommender_choosers(step.screen.settings)) for step in met)
        passages.append(f"{SOME_LISTS}_by_answers" if by_answers else SOME_LISTS)
    passages += map(recommender_key, draws.recommenders)
    passages += _passages_on_anchors(met, texts, draws, left_early=True)
    factors_met = {factor for step in met for factor in _factors_that_shape(sequence, step)}
    for passage in _passages_that_apply(sequence, cell, met, draws):
        if factors_met & passage.when.keys():
            passages.append(passage_key(passage))
    return passages


def _passages_that_apply(
    sequence: Sequence, cell: Mapping[str, str], met: list[StepMet], draws: Draws
) -> Iterator[Passage]:
    """Yield the passages whose `when` the person meets. All meet a within factor's levels.

    A passage on an answer is for those whose last answer it is, and for those who met a step
    because of it, even if they have answered otherwise since.
    """
    plan = sequence.plan
    last = {name: draws.answers.get(name, each.default) for name, each in plan.branches.items()}
    last_levels = {**cell, **{name: str(answer) for name, answer in last.items() if answer}}
    levels_met = [last_levels]
    for step in met:
        taken = draws.branches_taken.get(step.placed.name, {})
        deciding = _factors_that_shape(sequence, step) & taken.keys()
        levels_met.append(last_levels | {name: taken[name] for name in deciding})
    for passage in plan.debrief:
        between = {name: levels for name, levels in passage.when.items() if name not in plan.within}
        if passage.when and any(applies_at(between, levels) for levels in levels_met):
            yield passage


def _passages_on_anchors(
    met: list[StepMet], texts: Texts, draws: Draws, left_early: bool
) -> list[str]:
    """Return the one passage on altered predictions, if any. It speaks for all steps together."""
    kinds = {kind for dealt in draws.anchors.values() for kind in dealt}
    is_certain = True
    for placed, screen in met:
        if placed.name in draws.anchors or not isinstance(screen.settings, PredictionSettings):
            continue
        # What was dealt is not on record, as in an export. That leaves the settings to go by.
        planned = screen.settings.conditions
        kinds.update(planned)
        has_too_few_items = screen.item_use.listed < len(planned)
        # Whoever stops partway through a step may have come across its true predictions only.
        was_cut_short = left_early and placed is met[-1].placed and ACCURATE in planned
        if has_too_few_items or was_cut_short:
            is_certain = False
    passage = passage_on_predictions(kinds, is_certain, texts)
    return [passage] if passage else []


def _factors_that_shape(sequence: Sequence, met: StepMet) -> set[str]:
    """Return the factors and questions that decide whether a step is shown, and how."""
    step = met.placed.step
    return {*step.when, *factors_in(declared_settings(step, sequence.plan.factors))}


def _calls_for_a_debrief(sequence: Sequence, met: StepMet) -> bool:
    """Say whether a step may have misled someone, or treated them differently from others."""
    plan = sequence.plan
    # A follow-up question or a later round is no treatment, unless a passage has a word on it.
    harmless = {*plan.branches, *([ROUND] if plan.has_rounds else [])}
    harmless -= {name for passage in plan.debrief for name in passage.when}
    if met.screen.disclosures or met.screen.recommenders:
        return True
    if _factors_that_shape(sequence, met) - harmless:
        return True
    # A passage for everybody may take back a cover story, which only such a step can have told.
    has_passage_for_all = any(not passage.when for passage in plan.debrief)
    return has_passage_for_all and met.placed.step.type in _STEPS_IN_THE_RESEARCHERS_WORDS


def _passage_on_comparison(
    sequence: Sequence, texts: Texts, cell: Mapping[str, str], met: list[StepMet], draws: Draws
) -> str:
    """Return the passage on what chance decided: which recommenders were seen, or their order."""
    if _answers_decide_recommenders(sequence, cell):
        return texts.most_exact(COMPARED, f"{COMPARED}_by_answers")
    exact = COMPARED
    if set(draws.recommenders) >= set(sequence.recommenders):
        exact += "_all"
    if len(draws.recommenders) > 1 and _chance_decided_the_order(sequence, met):
        exact += "_shuffled"
    return texts.most_exact(COMPARED, exact)


def _answers_decide_recommenders(sequence: Sequence, cell: Mapping[str, str]) -> bool:
    """Say whether people in this cell meet other recommenders, depending on what they answer."""
    plan = sequence.plan
    if not plan.answer_options:
        return False
    paths = [path for path in plan.paths_in(sequence.mode) if cell.items() <= path.items()]
    ways = [steps_met(sequence, path) for path in paths]
    if any(any(recommender_choosers(step.screen.settings)) for way in ways for step in way):
        return True
    return len({tuple(_recommenders_in_order(way)) for way in ways}) > 1


def _chance_decided_the_order(sequence: Sequence, met: list[StepMet]) -> bool:
    """Say whether someone else could have met the same recommenders in another order."""
    if any(step.placed.step.type == "compare" for step in met):
        return True  # Lists side by side always come in a drawn order.
    own = _recommenders_in_order(met)
    paths = sequence.plan.paths_in(sequence.mode)
    others = (_recommenders_in_order(steps_met(sequence, path)) for path in paths)
    return any(other != own and set(other) == set(own) for other in others)


def _recommenders_in_order(met: list[StepMet]) -> list[str]:
    return list(dict.fromkeys(name for step in met for name in step.screen.recommenders))
