"""Whether the place of an item or a list on its page draws picks."""

import pandas as pd

from recommender_core.analysis.observations import observations
from recommender_core.analysis.report import apa
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.wording import measure_name
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import hypotheses
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Measure

_COLUMNS = ["measure", "options", "position", "n", "share", "ci_low", "ci_high"]


def picks_by_position(document: Document, sample: Sample) -> None:
    rows, sentences = [], []
    for measure in (measure for measure in sample.measures if measure.type == "pick"):
        shown = observations(sample, [measure])
        shown["options"] = shown.groupby(["person", "step"])["value"].transform("size")
        for count, picks in shown[shown["value"] == 1].groupby("options"):
            result = _against_equal_shares(measure, picks, int(str(count)))
            rows += [
                (measure.name, count, int(c.option), c.n, c.estimate, c.ci_low, c.ci_high)
                for c in result.cells
            ]
            if result.estimable:
                sentences.append(
                    f"For {measure_name(measure.name)}, the {count} positions were "
                    f"{apa.significantly(result.p)} different in their share of the picks, "
                    f"{apa.p_value(result.p)}."
                )
    if not rows:
        return
    document.exploratory("Picks by position")
    document.text(
        "Lists stand side by side in random order, so a difference between their positions is an "
        "effect of the side. Within a list, position and the recommender's rank go together."
    )
    document.table("picks_by_position", pd.DataFrame(rows, columns=_COLUMNS), "Picks by position")
    for sentence in sentences:
        document.text(sentence)


def _against_equal_shares(measure: Measure, picks: pd.DataFrame, count: int) -> hypotheses.Result:
    places = [str(place) for place in range(1, count + 1)]
    rows = picks[["person"]].assign(value=picks["position"].astype(int).astype(str))
    equal = Hypothesis(name="position", outcome=measure.name)
    return hypotheses.test(equal, hypotheses.Observations("choice", {}, rows, places))
