"""What the rules under [recommending] mean for one study.

Each rule matters only to some studies. This module says whether a study can follow a rule, and
whether the rule changes what its participants see, which decides if the fingerprint covers it.
"""

from collections.abc import Iterator
from typing import Any

from recommender_core.errors import InputError, Objection
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.assignment import cells_of
from recommender_core.experiment.plan.plan import Block, Plan
from recommender_core.experiment.plan.timeline import block_of, in_different_repeats
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.elicitation.choices import ChoicesScreen
from recommender_core.experiment.screens.rating_displays.anchors import AnchorsScreen
from recommender_core.experiment.screens.rating_pages import RatingPagesScreen
from recommender_core.experiment.screens.recommendations.item_list import ListScreen
from recommender_core.experiment.screens.recommendations.notes import shows_match
from recommender_core.experiment.screens.recommendations.ranking import RankingScreen
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION
from recommender_core.models.recommenders import plugin_files
from recommender_core.models.recommenders.columns import popularity_column
from recommender_core.models.recommenders.declarations import RecommenderSpec
from recommender_core.models.recommenders.plugin_files import is_plugin
from recommender_core.models.recommenders.registry import (
    chain_of,
    reads,
    settings_of,
    uses_popularity,
)
from recommender_core.study.popularity import tests_popularity

_METHODS_WITHOUT_CENTRE = ("projection", "subtraction")


def rules_in_effect(study: Study) -> dict[str, Any]:
    """For the fingerprint: the rules that make the study show something else than it would without.

    A rule that makes no difference is left out, so that a fingerprint which was preregistered
    before that rule existed stays valid.
    """
    if study.models.missing:
        return {}
    rules, sequence = study.plan.recommending, Sequence(study.plan, EXPERIMENT)
    shown = _specs_behind(sequence.recommenders, study.plan)
    found: dict[str, Any] = {}
    if rules.popularity == "met" and _counts_matter(study, shown):
        found["popularity"] = study.resources.met_by
    if rules.exclude_own_items and _own_items_matter(study, sequence):
        found["exclude_own_items"] = True
    if rules.centre == "population" and _default_centre_matters(study, shown):
        found["centre"] = rules.centre
    if rules.separate_repeats and has_learning_block(sequence, _plugins_read_answers(study)):
        found["separate_repeats"] = True
    return {"recommending": found} if found else {}


def _specs_behind(names: list[str], plan: Plan) -> list[RecommenderSpec]:
    """These recommenders, and those of which they are placebos."""
    specs = plan.recommenders
    return [specs[link] for name in names for link in chain_of(name, specs)]


# Popularity.


def _counts_matter(study: Study, shown: list[RecommenderSpec]) -> bool:
    if any(spec.type == "popular" for spec in shown):
        return True
    if popularity_column(study.catalogue) is not None:
        return False  # Re-rankers and the measure take the column under either rule.
    rerankers = [spec.rerank for spec in shown if spec.rerank and spec.rerank.weight > 0]
    reranked = any(uses_popularity(rerank, study.catalogue) for rerank in rerankers)
    return reranked or tests_popularity(study.plan)


# A person's own items.


def may_list_own_items(sequence: Sequence, pools_overlap: bool) -> bool:
    """Whether anybody picks or rates items of the recommendation pool, and then gets a list."""
    return any(own_items for _, own_items in _lists_on_the_way(sequence, pools_overlap))


def picks_in_a_block(plan: Plan) -> bool:
    """Whether the experiment repeats a list from which an item is picked."""
    screens = Sequence(plan, EXPERIMENT).screens
    return any(_asks_for_a_pick(screen) and block_of(plan, screen.name) for screen in screens)


def _asks_for_a_pick(screen: Screen[Any]) -> bool:
    return isinstance(screen, ListScreen) and bool(screen.settings.pick)


def _own_items_matter(study: Study, sequence: Sequence) -> bool:
    """A `fresh` list leaves them out under either rule, so there only {match} can differ."""
    return any(
        not screen.items_avoid or shows_match(study, screen.text_key("note"))
        for screen, own_items in _lists_on_the_way(sequence, _pools_overlap(study))
        if own_items
    )


def pool_objections(study: Study, sequence: Sequence) -> Iterator[InputError]:
    """Where the pool, less a person's own items, may not fill a list."""
    if not study.plan.recommending.exclude_own_items:
        return
    size = len(study.catalogue.pool(RECOMMENDATION))
    worst: dict[str, tuple[int, int]] = {}
    for screen, own_items in _lists_on_the_way(sequence, _pools_overlap(study)):
        places = (
            screen.places_needed if isinstance(screen, RankingScreen) else screen.settings.length
        )
        # A pool that is too small for the list alone has an error of its own.
        if places <= size < places + own_items:
            worst[screen.name] = max((own_items, places), worst.get(screen.name, (0, 0)), key=sum)
    for step, (own_items, places) in worst.items():
        message = (
            f"The recommendation pool is too small: it has {size} items. By this step a person may "
            f"have picked or rated {min(own_items, size)} of them, which are not recommended, and "
            f"the step needs {places} others. Add items, or lower the numbers. If such items are "
            "meant to come again, write exclude_own_items = false under [recommending]."
        )
        yield Objection(message, file=study.folder / "study.toml", place=f"steps.{step}")


def _pools_overlap(study: Study) -> bool:
    catalogue = study.catalogue
    return not set(catalogue.pool(ELICITATION)).isdisjoint(catalogue.pool(RECOMMENDATION))


def _lists_on_the_way(sequence: Sequence, pools_overlap: bool) -> Iterator[tuple[Screen[Any], int]]:
    """For every cell, each screen with recommendations, and the most own items by then."""
    for cell in cells_of(sequence.plan.assigned_in(sequence.mode)):
        own_items = 0
        lists_with_a_pick: list[str] = []
        for placed, screen in sequence.met_in(cell):
            if screen.recommenders:
                picks = sum(
                    not in_different_repeats(sequence.plan, earlier, placed.name)
                    for earlier in lists_with_a_pick
                )
                yield screen, own_items + picks
                if _asks_for_a_pick(screen):
                    lists_with_a_pick.append(placed.name)
            elif isinstance(screen, RatingPagesScreen):  # It draws from the whole catalogue.
                own_items += screen.items_shown
            elif isinstance(screen, ChoicesScreen) and pools_overlap:
                own_items += screen.settings.sets


# The centre of de-biasing.


def _default_centre_matters(study: Study, shown: list[RecommenderSpec]) -> bool:
    model = study.models.choice
    if model is None or model.mean_sign == 0:
        return False  # Between groups of equal size, both centres are the same point.
    logits = [settings_of(spec) for spec in shown if spec.type == "logit"]
    return any(
        logit.debias.centre is None and logit.debias.method not in _METHODS_WITHOUT_CENTRE
        for logit in logits
        if logit.strength > 0
    )


# Repeats of a block.


def has_learning_block(sequence: Sequence, plugins_read_answers: bool) -> bool:
    """Whether a block both collects something of a person and shows what depends on it."""
    for block in sequence.plan.steps_in(sequence.mode):
        if isinstance(block, Block):
            screens = [screen for step in block.steps for screen in sequence.variants(step)]
            collected = {kind for screen in screens for kind in _collected_by(screen)}
            used = {kind for screen in screens for kind in _used_by(screen)}
            if not plugins_read_answers:
                used.discard("answers")
            if collected & used:
                return True
    return False


def _collected_by(screen: Screen[Any]) -> Iterator[str]:
    yield from screen.provides
    if isinstance(screen, AnchorsScreen) and screen.settings.control:
        yield "ratings"
    if screen.asks:
        yield "answers"


def _used_by(screen: Screen[Any]) -> Iterator[str]:
    if CHOICE_MODEL in screen.needs:  # Informative sets.
        yield "choices"
    if RATING_MODEL in screen.needs:  # Predictions beside a rating or a price.
        yield "ratings"
    for spec in _specs_behind(screen.recommenders, screen.plan):
        yield from reads(spec)
        if spec.rerank and spec.rerank.type == "calibration" and spec.rerank.weight > 0:
            yield from ("choices", "ratings")
        if is_plugin(spec.type):
            yield "answers"


def _plugins_read_answers(study: Study) -> bool:
    """Few do, and one that reads `profile.answers` has to spell that word."""
    files = plugin_files(study.plan.recommenders, study.folder)
    return any(b"answers" in path.read_bytes() for path in files if path.suffix == ".py")
