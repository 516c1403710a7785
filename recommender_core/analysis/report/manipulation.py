"""Report the manipulation check: whether the arms really gave people different lists."""

from dataclasses import asdict
from math import nan

import pandas as pd

from recommender_core.analysis.lists import lists_shown
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.models.recommenders.manipulation_check import (
    PARITY_MEANING,
    explain_figures,
    figures_by_arm,
    pairs_of_arms,
    warnings_of_similar_arms,
)


def report_manipulation_check(document: Document, sample: Sample) -> None:
    """Add the figures of each arm's lists, and how far each pair of arms overlaps."""
    lists = lists_shown(sample)
    if not lists:
        return
    # The arms come in the order of study.toml, and then any that only another version had.
    places = {arm: place for place, arm in enumerate(sample.plan.recommenders)}
    lists.sort(key=lambda listed: places.get(listed.arm, len(places)))
    document.section("Manipulation check")
    explained = explain_figures(sample.plan.recommending)
    document.text(f"These are the lists that the included people were shown. {explained}")
    groups = sample.plan.groups.labels if sample.plan.groups else ()
    figures = figures_by_arm(lists, sample.description.pool or nan, groups)
    table = pd.DataFrame.from_dict(figures, orient="index").dropna(axis=1, how="all")
    table = table.rename(columns={"people": "n"}).reset_index(names="recommender")
    popularity_rules = {each.plan.recommending.popularity for each in sample.export.descriptions}
    if "popularity" in table and len(popularity_rules) > 1:
        document.note(
            "Unless the catalogue has a column “popularity”, that word meant how well an item is "
            "liked in some versions of this study, and how many people met it in others."
        )
    if "parity" in table:
        document.text(PARITY_MEANING)
    document.table("arms", table, "The lists of each arm")
    pairs = pairs_of_arms(lists)
    if pairs:
        document.table("arm_pairs", pd.DataFrame(map(asdict, pairs)), "Each pair of arms")
    for warning in warnings_of_similar_arms(pairs):
        document.warning(warning.replace("`", ""))
