"""Tell from a plan alone which rules under [recommending] can matter to a study.

Most of them matter only where a person's earlier steps can shape their later recommendations.
"""

from collections.abc import Iterator
from typing import Any

from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import Block, Plan, Step
from recommender_core.experiment.plan.timeline import in_different_repeats
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.models.recommenders.answer_settings import questions_in
from recommender_core.models.recommenders.catalogue_columns import POPULARITY
from recommender_core.models.recommenders.declarations import answers_read
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.models.recommenders.registry import placebo_chain, reads

_LIST_TYPES = ("list", "compare")


def has_hypothesis_on_popularity(outline: Outline) -> bool:
    """Tell whether a hypothesis names the measure STEP.popularity of a step that shows lists."""
    steps = [step for step in outline.steps if outline.recommenders_of(step)]
    measures = {f"{step.name}.{POPULARITY}" for step in steps}
    return any(measures.intersection(each.measures) for each in outline.plan.hypotheses)


def may_list_own_items(outline: Outline) -> bool:
    """Tell whether anybody picks, rates or likes items, and gets recommendations after that."""
    plan = outline.plan
    for path in plan.paths_in(outline.mode):
        has_own_items = False
        lists_with_a_pick: list[str] = []
        for placed, settings in outline.met_in(path):
            if settings.recommenders(plan):
                # A pick or a like does not count in the other repeats of its own block.
                picks = [
                    p for p in lists_with_a_pick if not in_different_repeats(plan, p, placed.name)
                ]
                if has_own_items or picks:
                    return True
                if settings.provides or (placed.step.type == "list" and settings.pick):
                    lists_with_a_pick.append(placed.name)
            elif placed.step.type in ("choices", "ratings", "anchors", "favourites"):
                has_own_items = True
    return False


def picks_in_a_block(outline: Outline) -> bool:
    """Tell whether a `for_each` block repeats a list from which an item is picked or liked."""
    for step in outline.steps:
        block = outline.plan.block_with(step.name)
        if step.type in _LIST_TYPES and block and block.for_each:
            variants: list[Any] = outline.variants[step.name]
            if any(each.provides or (step.type == "list" and each.pick) for each in variants):
                return True
    return False


def teaching_lists(outline: Outline) -> list[Any]:
    """Return the settings of each list whose reactions or pick teach, on the path with most."""
    plan = outline.plan
    by_path = []
    for path in plan.paths_in(outline.mode):
        # One `for_each` repeat does not teach the next.
        met = [each for each in outline.met_in(path) if each[0].for_each_repeat <= 1]
        by_path.append([each for placed, each in met if _teaches(placed.step, each, placed.round)])
    return max(by_path, key=len)


def taught_by(outline: Outline) -> set[str]:
    """Return what teaches besides `choices` and `ratings` steps.

    That is any of "favourites", "pick", and the reactions "like", "dislike" and "rate".
    """
    found = {"favourites"} & {step.type for step in outline.steps}
    for placed in outline.placed:
        variants: list[Any] = outline.variants[placed.step.name]
        for settings in variants:
            if placed.step.type in _LIST_TYPES and settings.learns_reactions:
                found.update(settings.react)
            if _learns_pick(placed.step, settings, placed.round):
                found.add("pick")
    return found


def _teaches(step: Step, settings: Any, rounds: int) -> bool:
    is_list = step.type in _LIST_TYPES
    return is_list and (settings.learns_reactions or _learns_pick(step, settings, rounds))


def _learns_pick(step: Step, settings: Any, rounds: int) -> bool:
    return step.type == "list" and settings.learns_pick(is_in_rounds=rounds > 0)


def has_learning_block(outline: Outline, plugins_read_answers: bool) -> bool:
    """Tell whether a `for_each` block collects something of a person, and shows what it shapes."""
    for block in outline.plan.steps_in(outline.mode):
        if not (isinstance(block, Block) and block.for_each):
            continue
        collected: set[str] = set()
        used: set[str] = set()
        for step in block.steps:
            for settings in outline.variants[step.name]:
                collected.update(_collected_by(step, settings))
                if _learns_pick(step, settings, block.rounds):
                    collected.add("choices")
                used.update(_used_by(settings, outline.plan, plugins_read_answers))
        if collected & used:
            return True
    return False


def _collected_by(step: Step, settings: Any) -> Iterator[str]:
    """Yield what a step learns of a person: "choices", "ratings", "likes" or "answers"."""
    yield from settings.provides
    if step.type == "anchors" and settings.control:
        yield "ratings"
    if settings.asks:
        yield "answers"


def _used_by(settings: Any, plan: Plan, plugins_read_answers: bool) -> Iterator[str]:
    """Yield which of the things that `_collected_by` names shape what a step shows."""
    if plan.answer_options or any(questions_in(settings.model_dump(mode="json"))):
        yield "answers"
    if CHOICE_MODEL in settings.needs(plan):  # The step selects informative sets.
        yield "choices"
    if RATING_MODEL in settings.needs(plan):  # The step shows predicted ratings.
        yield "ratings"
        if "rate" in getattr(settings, "react", ()):
            yield "likes"
    for shown in settings.recommenders(plan):
        # A placebo reads what its original reads.
        for name in placebo_chain(shown, plan.recommenders):
            spec = plan.recommenders[name]
            yield from reads(spec)
            if spec.rerank and spec.rerank.type == "calibration" and spec.rerank.can_reorder:
                yield from ("choices", "ratings", "likes")
            if answers_read(spec) or (is_plugin(spec.type) and plugins_read_answers):
                yield "answers"
