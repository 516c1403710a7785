"""Tell from a plan alone which rules under [recommending] can matter to a study.

Most of them matter only where a person's earlier steps can shape their later recommendations.
"""

from collections.abc import Iterator
from typing import Any

from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.plan.plan import Block, Plan, Step
from recommender_core.experiment.plan.timeline import block_of, in_different_repeats
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.models.recommenders.catalogue_columns import POPULARITY
from recommender_core.models.recommenders.plugin import is_plugin
from recommender_core.models.recommenders.registry import placebo_chain, reads


def has_hypothesis_on_popularity(outline: Outline) -> bool:
    """Tell whether a hypothesis names the measure STEP.popularity of a step that shows lists."""
    steps = [step for step in outline.steps if outline.recommenders_of(step)]
    measures = {f"{step.name}.{POPULARITY}" for step in steps}
    return any(measures.intersection(each.measures) for each in outline.plan.hypotheses)


def may_list_own_items(outline: Outline) -> bool:
    """Tell whether anybody picks or rates items, and gets recommendations after that."""
    plan = outline.plan
    for cell in cells_of(plan.assigned_in(outline.mode)):
        has_own_items = False
        lists_with_a_pick: list[str] = []
        for placed, settings in outline.met_in(cell):
            if settings.recommenders(plan):
                # A pick does not count in the other repeats of its own block.
                picks = [
                    p for p in lists_with_a_pick if not in_different_repeats(plan, p, placed.name)
                ]
                if has_own_items or picks:
                    return True
                if placed.step.type == "list" and settings.pick:
                    lists_with_a_pick.append(placed.name)
            elif placed.step.type in ("choices", "ratings", "anchors"):
                has_own_items = True
    return False


def picks_in_a_block(outline: Outline) -> bool:
    """Tell whether a block repeats a list from which an item is picked."""
    for step in outline.steps:
        if step.type == "list" and block_of(outline.plan, step.name):
            variants: list[Any] = outline.variants[step.name]
            if any(settings.pick for settings in variants):
                return True
    return False


def has_learning_block(outline: Outline, plugins_read_answers: bool) -> bool:
    """Tell whether a block both collects something of a person and shows what depends on it."""
    for block in outline.plan.steps_in(outline.mode):
        if not isinstance(block, Block):
            continue
        collected: set[str] = set()
        used: set[str] = set()
        for step in block.steps:
            for settings in outline.variants[step.name]:
                collected.update(_collected_by(step, settings))
                used.update(_used_by(settings, outline.plan))
        if not plugins_read_answers:
            used.discard("answers")
        if collected & used:
            return True
    return False


def _collected_by(step: Step, settings: Any) -> Iterator[str]:
    """Yield what a step learns of a person: "choices", "ratings" or "answers"."""
    yield from settings.provides
    if step.type == "anchors" and settings.control:
        yield "ratings"
    if settings.asks:
        yield "answers"


def _used_by(settings: Any, plan: Plan) -> Iterator[str]:
    """Yield which of a person's "choices", "ratings" and "answers" shape what a step shows."""
    if CHOICE_MODEL in settings.needs(plan):  # The step selects informative sets.
        yield "choices"
    if RATING_MODEL in settings.needs(plan):  # The step shows predicted ratings.
        yield "ratings"
    for shown in settings.recommenders(plan):
        # A placebo reads what its original reads.
        for name in placebo_chain(shown, plan.recommenders):
            spec = plan.recommenders[name]
            yield from reads(spec)
            if spec.rerank and spec.rerank.type == "calibration" and spec.rerank.can_reorder:
                yield from ("choices", "ratings")
            if is_plugin(spec.type):
                yield "answers"
