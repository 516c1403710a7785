"""Report the manipulation check: whether the arms really gave people different lists."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from math import nan

import pandas as pd

from recommender_core.analysis.lists import lists_shown, shown_items
from recommender_core.analysis.randomisation import not_randomised, questions_that_choose_arms
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND
from recommender_core.models.recommenders.manipulation_check import (
    PARITY_MEANING,
    STEREOTYPY_MEANING,
    ArmOverlap,
    RecommendedList,
    explain_figures,
    figures_by_arm,
    pairs_of_arms,
    warnings_of_similar_arms,
)


def report_manipulation_check(document: Document, sample: Sample) -> None:
    """Add the figures of each arm's lists, and how far each pair of arms overlaps."""
    lists = _in_order_of_arms(sample, lists_shown(sample))
    if not lists:
        return
    document.section("Manipulation check")
    explained = explain_figures(sample.plan.recommending)
    document.text(f"These are the lists that the included people were shown. {explained}")
    if sample.compute_once(shown_items)["replaced"].any():
        document.text("Where a person changed a list by a control, only the last one counts.")
    for question in questions_that_choose_arms(sample.outline):
        document.note(
            f"An answer decided whose list people saw. {not_randomised(sample.plan, question)}"
        )
    table = _table_of_arms(sample, lists)
    popularity_rules = {each.plan.recommending.popularity for each in sample.export.descriptions}
    if "popularity" in table and len(popularity_rules) > 1:
        document.note(
            "Unless the catalogue has a column “popularity”, that word meant how well an item is "
            "liked in some versions of this study, and how many people met it in others."
        )
    if "stereotypy" in table:
        document.text(STEREOTYPY_MEANING)
    if "parity" in table:
        document.text(PARITY_MEANING)
    document.table("arms", table, "The lists of each arm")
    _report_pairs(document, pairs_of_arms(lists))
    if sample.plan.has_rounds and not sample.is_pilot:
        _report_by_round(document, sample)


def _in_order_of_arms(sample: Sample, lists: list[RecommendedList]) -> list[RecommendedList]:
    """Sort the lists by the arms' order in study.toml. Those of another version come last."""
    places = {arm: place for place, arm in enumerate(sample.plan.recommenders)}
    return sorted(lists, key=lambda listed: places.get(listed.arm, len(places)))


def _table_of_arms(sample: Sample, lists: Sequence[RecommendedList]) -> pd.DataFrame:
    groups = sample.plan.groups.labels if sample.plan.groups else ()
    figures = figures_by_arm(lists, sample.description.pool or nan, groups)
    table = pd.DataFrame.from_dict(figures, orient="index").dropna(axis=1, how="all")
    return table.rename(columns={"people": "n"}).reset_index(names="recommender")


def _report_by_round(document: Document, sample: Sample) -> None:
    """Add the same figures for each round, which shows whether the arms drift apart."""
    tables = []
    for number in map(int, sample.all_factors[ROUND]):
        if lists := _in_order_of_arms(sample, lists_shown(sample, in_round=number)):
            tables.append(_table_of_arms(sample, lists))
            tables[-1].insert(0, ROUND, number)
    if tables:
        table = pd.concat(tables, ignore_index=True)
        document.text(
            "In each round, the overlap asks what another arm would have made of the same person's "
            "responses so far, which they gave to their own arm's lists."
        )
        document.table("arms_by_round", table, "The lists of each arm in each round")


def _report_pairs(document: Document, pairs: Sequence[ArmOverlap]) -> None:
    """Add how far the arms' lists overlap, and warn of those that barely differ."""
    if not pairs:
        return
    called = partial(document.labels.level, RECOMMENDER)
    labelled = [replace(p, first=called(p.first), second=called(p.second)) for p in pairs]
    words = {"first": [p.first for p in labelled], "second": [p.second for p in labelled]}
    document.table("arm_pairs", pd.DataFrame(map(asdict, pairs)), "Each pair of arms", words=words)
    for warning in warnings_of_similar_arms(labelled):
        document.warning(re.sub(r"`(.*?)`", r"“\1”", warning))
