"""The manipulation check: whether the arms really gave people different lists."""

from dataclasses import asdict
from math import nan

import pandas as pd

from recommender_core.analysis.lists import lists_shown
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.models.recommenders.manipulation import (
    PARITY_MEANING,
    barely_differing,
    figures_by_arm,
    meanings,
    pairs_of_arms,
)


def manipulation(document: Document, sample: Sample) -> None:
    order = list(sample.plan.recommenders)
    lists = lists_shown(sample)
    lists.sort(key=lambda listed: order.index(listed.arm) if listed.arm in order else len(order))
    if not lists:
        return
    document.section("Manipulation check")
    explained = meanings(sample.plan.recommending)
    document.text(f"These are the lists that the included people were shown. {explained}")
    groups = sample.plan.groups.labels if sample.plan.groups else ()
    figures = figures_by_arm(lists, sample.description.pool or nan, groups)
    table = pd.DataFrame.from_dict(figures, orient="index").dropna(axis=1, how="all")
    table = table.rename(columns={"people": "n"}).reset_index(names="recommender")
    meanings_met = {version.plan.recommending.popularity for version in sample.export.descriptions}
    if "popularity" in table and len(meanings_met) > 1:
        document.note(
            "Unless the catalogue has a column “popularity”, that word meant how well an item is "
            "liked in some versions of this study, and how many people met it in others."
        )
    if "parity" in table:
        document.text(PARITY_MEANING)
    document.table("arms", table, "The lists of each arm")
    if pairs := pairs_of_arms(lists):
        document.table("arm_pairs", pd.DataFrame(map(asdict, pairs)), "Each pair of arms")
    for warning in barely_differing(pairs):
        document.warning(warning.replace("`", ""))
