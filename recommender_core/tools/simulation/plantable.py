"""Say for which hypotheses an effect can be planted in people, and on which measure.

Some outcomes are not the simulated person's to decide. A list's diversity follows from the
recommender, and a ranking's accuracy from the person's tastes. `simulate` leaves them as they
come, and `power` sets their effect afterwards, in `tools/power/copied_values.py`.
"""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND
from recommender_core.tools.simulation.quantities import (
    LIST,
    PickedNumberQuantity,
    SingleChoiceQuantity,
)
from recommender_core.tools.simulation.study_quantities import StudyQuantities

_DECIDED_BY_RECOMMENDERS = (
    *("diversity", "popularity", "utility", "stereotypy", "mean", "length"),
    *("predicted", "shown"),
)
DECIDED_BY_TASTES = ("picked", "picked_position", "liked", "disliked", "likes", "rating", "rated")
DECIDED_BY_HABITS = ("opened", "seconds_seen", "adjustments", "searches")
"""How much a simulated person does of these is a guess, and the same in all conditions."""


class CausalLink(NamedTuple):
    """A CausalLink says that one measure is moved `per` SD of another, by their drawn names."""

    moved: str
    cause: str


def not_plantable(quantities: StudyQuantities) -> list[Hypothesis]:
    """Return the hypotheses for which no effect can be planted."""
    return [each for each in quantities.hypotheses if why_not_plantable(each, quantities)]


def why_not_plantable(hypothesis: Hypothesis, quantities: StudyQuantities) -> str | None:
    """Return a clause that says why no effect can be planted for a hypothesis, if none can."""
    if cause := _why_groups_are_unknown(hypothesis, quantities):
        return cause
    if hypothesis.slope and hypothesis.name in slope_links(quantities):
        return None
    for name in filter(None, (hypothesis.outcome, hypothesis.through)):
        quantity = quantities.quantity_for(name)
        if quantity is None:
            return why_no_quantity(name, quantities)
        if name == hypothesis.through and quantities.measures_named(name)[0].name != quantity.name:
            return f"`{name}` is one question of a score, and effects pass through whole scores"
        if isinstance(quantity, PickedNumberQuantity):
            if hypothesis.through:
                return f"`{name}` follows from the list shown and the person's tastes"
            if not (hypothesis.compare or hypothesis.slope):
                return f"`{name}` follows from the lists"
            for factor in factors_that_change_the_list(hypothesis, quantities):
                return f"`{name}` follows from the lists, which differ by {factor}"
    if quantities.is_trend(hypothesis):
        outcome = quantities.quantity_for(hypothesis.outcome)
        # What one list gains the others lose, so all lists together have no trend.
        if outcome and (RECOMMENDER in hypothesis.compare or not outcome.compares_lists):
            return None
    if hypothesis.slope:
        return f"the simulator cannot move `{hypothesis.outcome}` by `{hypothesis.slope}` alone"
    return None


def _why_groups_are_unknown(hypothesis: Hypothesis, quantities: StudyQuantities) -> str | None:
    """Return a clause if a compared answer is not settled by the time the outcome is drawn."""
    for question in hypothesis.compare:
        if question in quantities.factor_levels:
            continue
        if question not in quantities.single_choices:
            return f"the simulator has no model of `{question}`"
        if not quantities.steers(question):
            continue
        first, *later = quantities.placements_of(question)
        outcome = quantities.placements_of(hypothesis.outcome)[0]
        position = quantities.sequence.placed.index
        is_control = any(
            ask.is_control and ask.questionnaire == measure.questionnaire
            for ask in quantities.sequence.outline.asks_of(outcome.step)
            for measure in quantities.measures_named(question)
        )
        shares_a_step = quantities.steps_of(question) & quantities.steps_of(hypothesis.outcome)
        if not is_control and (shares_a_step or position(first) > position(outcome)):
            return f"`{question}` is not answered before `{hypothesis.outcome}`"
        # The analysis goes by the latest answer only if that decides the page, or is the round's.
        is_in_force = question in quantities.study.plan.answer_options
        if not is_in_force and any(
            not each.block or each.block is not outcome.block for each in later
        ):
            return f"`{question}` is asked several times"
    return None


def why_no_quantity(name: str, quantities: StudyQuantities) -> str:
    """Return a clause that says why this measure has no quantity."""
    measure = quantities.measures_named(name)[0]
    if measure.ticked:
        return f"`{name}` depends on the question's other options"
    kind = kind_of_step_measure(name, quantities)
    if kind in _DECIDED_BY_RECOMMENDERS or (kind == "picked" and measure.type == "pick"):
        return f"`{name}` follows from the recommenders themselves"
    if measure.source == "ratings":
        return f"`{name}` follows from people's tastes and the anchoring slopes"
    if measure.source == "recommendations" or kind in DECIDED_BY_TASTES:
        return f"`{name}` follows from the recommenders and people's tastes"
    if kind in DECIDED_BY_HABITS:
        return f"`{name}` follows from how people use the page"
    if kind == "correct" or (measure.question and _is_test(measure.question, quantities)):
        return f"`{name}` is part of a test, and effects move a whole test's score"
    return f"the simulator has no model of `{name}`"


def _is_test(question: str, quantities: StudyQuantities) -> bool:
    return quantities.study.questions[question].correct is not None


def kind_of_step_measure(name: str, quantities: StudyQuantities) -> str:
    """Return `mean` for STEP.mean.COLUMN, and so on. For an answer or a score it is empty."""
    measure = quantities.measures_named(name)[0]
    return "" if measure.questionnaire else measure.name.split(".")[1]


def factors_that_change_the_list(hypothesis: Hypothesis, quantities: StudyQuantities) -> list[str]:
    """Return the compared factors and entry questions at whose levels the lists may differ."""
    names = [*hypothesis.compare, ROUND] if quantities.is_trend(hypothesis) else hypothesis.compare
    return [name for name in names if name not in quantities.factors_that_keep_the_list]


@lru_cache(maxsize=2)
def slope_links(quantities: StudyQuantities) -> dict[str, CausalLink]:
    """Return the link that plants each slope, by its hypothesis's name, if there is one.

    The slope's number moves the outcome. If it cannot, as when the outcome is asked before
    assignment, the outcome moves the number, which correlates the two just as well.
    """
    drawn_name = quantities.drawn_name
    mediations = [
        CausalLink(drawn_name(hypothesis.outcome), drawn_name(hypothesis.through))
        for hypothesis in quantities.hypotheses
        if hypothesis.through
    ]
    links: dict[str, CausalLink] = {}
    for hypothesis in quantities.hypotheses:
        if not hypothesis.slope or quantities.is_trend(hypothesis):
            continue
        if _why_groups_are_unknown(hypothesis, quantities):
            continue
        outcome, number = drawn_name(hypothesis.outcome), drawn_name(hypothesis.slope)
        for link in (CausalLink(outcome, number), CausalLink(number, outcome)):
            others = [*mediations, *links.values()]
            if _moves(link.moved, link.cause, others):
                continue  # That would be a circle.
            planted = [each for each in mediations if quantities.is_drawn(each.cause)]
            if steered_by_screens([*planted, *links.values(), link], quantities):
                continue
            if _can_plant(link, hypothesis, quantities):
                links[hypothesis.name] = link
                break
    return links


def steered_by_screens(
    links: Collection[CausalLink], quantities: StudyQuantities
) -> CausalLink | None:
    """Return a steering answer that the links let follow from a recorded measure, if there is one.

    `recorded_causes.py` could not plant that: it needs the same screens whatever people answer.
    """
    recorded = [link.cause for link in links if not quantities.is_drawn(link.cause)]
    steering = [link.moved for link in links if quantities.steers(link.moved)]
    pairs = (CausalLink(moved, cause) for moved in steering for cause in recorded)
    return next((pair for pair in pairs if _moves(pair.cause, pair.moved, links)), None)


def _moves(cause: str, moved: str, links: Collection[CausalLink]) -> bool:
    """Return whether a chain of links leads from `cause` to `moved`."""
    reached = {cause}
    for _ in links:
        reached |= {link.moved for link in links if link.cause in reached}
    return moved in reached


def _can_plant(link: CausalLink, hypothesis: Hypothesis, quantities: StudyQuantities) -> bool:
    """Return whether effects along this link give the hypothesis a size that can be worked out."""
    moved = quantities.quantity_for(link.moved)
    if moved is None or why_not_a_cause(link, quantities):
        return False
    if isinstance(moved, SingleChoiceQuantity) and moved.before_assignment:
        return False  # Such an answer may decide a person's group, and so comes first.
    if isinstance(moved, PickedNumberQuantity):
        return not factors_that_change_the_list(hypothesis, quantities)
    if moved.compares_lists:
        # What one list gains the others lose, so the number or else its slope must differ by list.
        return (quantities.about(link.cause) == LIST) != (RECOMMENDER in hypothesis.compare)
    compared = hypothesis.compare.keys() & quantities.factor_levels.keys()
    if not compared <= quantities.factors_of(link.moved):
        return False
    if link.moved != quantities.drawn_name(hypothesis.outcome):
        # The SD of a recorded outcome is known only for the values that the number is matched to.
        is_averaged = quantities.count_averaged(link.cause, link.moved) != (1, 1, 1)
        return quantities.is_drawn(link.cause) or not is_averaged
    # If a factor sets the number, an effect of that factor is a slope too, and the other way round.
    set_by = quantities.measures_named(link.cause)[0].set_by
    return not any(
        set_by in other.compare and quantities.quantity_for(other.outcome) is moved
        for other in quantities.hypotheses
    )


def why_not_a_cause(link: CausalLink, quantities: StudyQuantities) -> str | None:
    """Return a clause that says why a link's cause cannot move the other measure, if it cannot."""
    moved, cause = link
    moved_steps, cause_steps = quantities.steps_of(moved), quantities.steps_of(cause)
    untreated = quantities.sequence.untreated
    if moved_steps <= untreated and not cause_steps <= untreated:
        return f"`{moved}` is asked before assignment, so `{cause}` cannot move it"
    if not quantities.is_drawn(cause):
        is_number = quantities.measures_named(cause)[0].type == "number"
        return None if is_number else f"`{cause}` is neither a number nor an answer"
    is_same = quantities.quantity_for(moved) is quantities.quantity_for(cause)
    if is_same and moved_steps & cause_steps:
        return f"`{moved}` and `{cause}` belong to one score, which cannot move itself"
    order = [placed.step.name for placed in quantities.sequence.placed]
    is_later = min(map(order.index, cause_steps)) > min(map(order.index, moved_steps))
    if quantities.about(cause) and is_later:
        return f"`{cause}` is about the items or lists of a later page than `{moved}`"
    return None
