"""Work out what the rules under [recommending] mean for one study.

Each rule matters only to some studies. This module says whether a rule changes what a study's
participants see, which decides if the fingerprint covers it.

A person's "own items" are those that they have picked, rated, liked or disliked.
"""

from typing import Any

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.plan import Block
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.parts.item_notes import shows_match
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.models.recommenders.catalogue_columns import popularity_column
from recommender_core.models.recommenders.declarations import RecommenderSpec
from recommender_core.models.recommenders.plugin import plugin_files
from recommender_core.models.recommenders.registry import (
    placebo_chain,
    settings_of,
    uses_popularity,
)
from recommender_core.study.checks.supply import lists_with_own_items
from recommender_core.study.learning import has_hypothesis_on_popularity, has_learning_block

_METHODS_WITHOUT_CENTRE = ("projection", "subtraction", "parity")


def rules_in_effect(study: Study) -> dict[str, Any]:
    """Return, for the fingerprint, the rules without which the study would show something else.

    A rule that makes no difference is left out, so that it cannot change a preregistered
    fingerprint of a study that shows the same.
    """
    if study.models.missing:
        return {}
    rules = study.plan.recommending
    sequence = Sequence(study.plan, EXPERIMENT)
    specs = study.plan.recommenders
    # A placebo counts together with the recommender that it imitates.
    shown = [specs[link] for name in sequence.recommenders for link in placebo_chain(name, specs)]
    found: dict[str, Any] = {}
    if rules.popularity == "met" and _popularity_counts_matter(study, shown):
        found["popularity"] = study.resources.met_by
    if rules.exclude_own_items and _own_items_matter(study, sequence):
        found["exclude_own_items"] = True
    if rules.centre == "population" and _default_centre_matters(study, shown):
        found["centre"] = rules.centre
    if rules.separate_repeats and _separate_repeats_matter(study):
        found["separate_repeats"] = True
    return {"recommending": found} if found else {}


def _popularity_counts_matter(study: Study, shown: list[RecommenderSpec]) -> bool:
    """Tell whether a list or a hypothesis depends on how many people met each item."""
    if any(spec.type == "popular" for spec in shown):
        return True
    if popularity_column(study.catalogue) is not None:
        return False  # Re-rankers and the measure take the column under either rule.
    rerankers = [spec.rerank for spec in shown if spec.rerank and spec.rerank.can_reorder]
    if any(uses_popularity(rerank, study.catalogue) for rerank in rerankers):
        return True
    return has_hypothesis_on_popularity(Outline(study.plan))


def _own_items_matter(study: Study, sequence: Sequence) -> bool:
    """Tell whether leaving out a person's own items can change any list or its notes."""
    for screen, own_items, _ in lists_with_own_items(study, sequence):
        # A `fresh` list leaves them out under either rule, so there only {match} can differ.
        is_fresh = screen.item_use.avoids is not None
        if own_items and (not is_fresh or shows_match(study, screen.text_key("note"))):
            return True
    return False


def _default_centre_matters(study: Study, shown: list[RecommenderSpec]) -> bool:
    """Tell whether a shown recommender de-biases around a centre that it does not name."""
    model = study.models.choice
    if model is None or model.mean_sign == 0:
        return False  # Between groups of equal size, both centres are the same point.
    logits = [settings_of(spec) for spec in shown if spec.type == "logit"]
    debiasing = [logit.debias for logit in logits if logit.can_debias]
    return any(
        debias.centre is None and debias.method not in _METHODS_WITHOUT_CENTRE
        for debias in debiasing
    )


def _separate_repeats_matter(study: Study) -> bool:
    """Tell whether one repeat of a block could otherwise learn from another."""
    if not any(isinstance(part, Block) for part in study.plan.steps):
        return False
    # Few plug-ins read `profile.answers`, and one that does has to spell that word.
    files = plugin_files(study.plan.recommenders, study.folder)
    reads_answers = any(b"answers" in path.read_bytes() for path in files if path.suffix == ".py")
    return has_learning_block(Outline(study.plan), reads_answers)
