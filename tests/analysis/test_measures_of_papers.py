"""Anchored ratings and ranking accuracy as measures, and what their tests adjust for."""

import numpy as np
import pytest
from pytest import approx

from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.observations import observations
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.description import Description
from recommender_core.study import load_study
from tests.analysis.exports import Data
from tests.experiment.screens.examples import RATINGS, study_with
from tests.support.studies import WITHOUT_HYPOTHESES, copy_study, edit_toml
from tests.support.unanchored import null_study, predicted_raters, result_of

PERTURBED = {"anchor": ["high_perturbed", "low_perturbed"]}
ARTIFICIAL = {"anchor": ["high_artificial", "low_artificial"]}


def edited(name, folder, changes):
    copy_study(name, folder)
    edit_toml(folder / "study.toml", WITHOUT_HYPOTHESES | changes)
    return load_study(folder)


def values_of(data, name):
    sample = Sample(data.export())
    return observations(sample, sample.plan.measures_named(name), with_skipped=True)


def test_each_anchored_rating_is_read_with_its_anchor(joke_data):
    included = set(Sample(joke_data.export()).included["participant"])
    rated = [r for r in joke_data.tables["ratings"] if r["participant"] in included]
    rated = [r | {"drift": r["rating"] - r["predicted"]} for r in rated if r["predicted"]]
    assert len(rated) == 30 * len(included)
    for name in ("rating", "predicted", "drift", "shown"):
        rows = values_of(joke_data, f"anchors.{name}")
        found = rows.set_index(["participant", "item", "anchor", "position"])["value"].to_dict()
        assert found == approx(
            {
                (r["participant"], r["item"], r["condition"], r["position"]): r[name]
                for r in rated
                if name != "shown" or r["condition"] != "control"
            }
        )


def test_a_factor_of_the_study_keeps_the_name_anchor(tmp_path):
    changes = {"factors.anchor": ["few", "many"], "steps.3.initial": 5}
    changes["steps.4.accurate"] = {"by": "anchor", "few": 1, "many": 5}
    study = edited("jokes", tmp_path / "s", changes)
    assert set(values_of(Data.simulated(study, 28), "anchors.rating")["anchor"]) == {"few", "many"}


def test_a_version_that_listed_no_such_measures_still_counts(jokes, tmp_path):
    earlier = edited("jokes", tmp_path / "jokes", {"steps.4.name": "more"})
    before = Data.simulated(earlier, 14, seed=1)
    measures = [measure for measure in earlier.plan.measures if measure.source != "ratings"]
    plan = earlier.plan.changed(measures=measures)
    before.descriptions = [Description.of(earlier).model_copy(update={"plan": plan})]
    for person in before.people:
        person["arrived_at"] = person["arrived_at"].replace("2030", "2029")
    sample = Sample((before + Data.simulated(jokes, 14)).export())
    assert hypothesis_results(sample)[0].n == len(sample.included) > 14
    (changes,) = sample.changes.values()
    assert [change.consequence for change in changes] == ["pooled"]


def test_accuracy_is_scored_in_each_repeat(tmp_path):
    ranking = '{ type = "ranking", top = 0, rerank_top = 2, rerank_bottom = 3 }'
    block = f'{{ for_each = ["recommender"], steps = [{ranking}] }}'
    tables = (
        'factors.recommender = { levels = ["a", "b"], within = true }\n'
        'recommenders = { a = { type = "logit" }, b = { type = "random" } }'
    )
    study = load_study(study_with(tmp_path / "s", ['{ type = "choices" }', block], tables))
    data = Data.simulated(study, 6)
    rows = values_of(data, "ranking.accuracy")
    assert len(rows) == 2 * rows["participant"].nunique() > 0
    for row in rows.to_dict("records"):
        place = row["participant"], row["step"]
        ranked = [
            r for r in data.tables["recommendations"] if (r["participant"], r["step"]) == place
        ]
        assert row["value"] == sum(
            r["role"] == "rerank_top" and r["rank_given"] < 3 for r in ranked
        )
        assert row["recommender"] == ranked[0]["recommender"]


@pytest.mark.parametrize(
    "settings",
    [
        {"top": None, "rerank_top": None, "rerank_bottom": None, "random": 6},
        {"rerank_bottom": 0},
        {"rerank_top": {"by": "intervention", "no": 3, "yes": 5}},
    ],
)
def test_a_ranking_without_a_comparable_score_has_no_accuracy(tmp_path, settings):
    study = edited("courses", tmp_path / "s", {f"steps.6.{k}": v for k, v in settings.items()})
    assert not study.plan.measures_named("ranking.accuracy")


@pytest.mark.parametrize(
    ("keys", "is_adjusted"),
    [
        ({"compare": PERTURBED}, True),
        ({"compare": PERTURBED, "covariates": ["anchors.predicted"]}, True),
        ({"compare": {"anchor": ["accurate", "control", "low_perturbed"]}}, True),
        ({"slope": "anchors.shown"}, True),
        ({"compare": ARTIFICIAL, "through": "anchors.shown"}, True),
        ({"compare": ARTIFICIAL}, False),
        ({"compare": PERTURBED, "outcome": "anchors.predicted"}, False),
    ],
)
def test_the_prediction_is_adjusted_for_where_it_confounds(tmp_path, keys, is_adjusted):
    hypothesis = {"name": "h", "outcome": "anchors.rating"} | keys
    study = edited("jokes", tmp_path / "s", {"hypotheses": [hypothesis]})
    assert study.plan.hypotheses[0].covariates == ("anchors.predicted",) * is_adjusted
    assert not [doubt for doubt in study.doubts if "hypotheses" in doubt.place]


def test_a_price_is_adjusted_only_in_a_slope_as_its_anchors_are_dealt_by_chance(tmp_path):
    step = '{ type = "price", items = 4, anchors = ["high_perturbed", "low_perturbed"] }'
    folder = study_with(tmp_path / "s", [RATINGS, step], "", "jokes")
    hypotheses = [{"name": "a", "compare": PERTURBED}, {"name": "b", "slope": "price.shown"}]
    hypotheses = [each | {"outcome": "price.price"} for each in hypotheses]
    edit_toml(folder / "study.toml", {"hypotheses": hypotheses})
    covariates = [each.covariates for each in load_study(folder).plan.hypotheses]
    assert covariates == [(), ("price.predicted",)]


def test_check_warns_if_the_adjustment_would_leave_out_an_arm(tmp_path):
    anchors = '{ by = "kind", drawn = ["high_artificial", "low_artificial"], own = ["accurate"] }'
    steps = [RATINGS, f'{{ type = "price", items = 4, anchors = {anchors} }}']
    folder = study_with(tmp_path / "s", steps, 'factors.kind = ["drawn", "own"]', "jokes")
    hypothesis = {"name": "pull", "outcome": "price.price", "slope": "price.shown"}
    edit_toml(folder / "study.toml", {"hypotheses": [hypothesis]})
    assert any("`pull` adjusts for it" in str(doubt) for doubt in load_study(folder).doubts)


def test_people_who_ignore_anchors_show_no_anchoring(tmp_path):
    hypotheses = [{"name": "a", "compare": PERTURBED}, {"name": "b", "slope": "anchors.shown"}]
    hypotheses = [each | {"outcome": "anchors.rating"} for each in hypotheses]
    plan = edited("jokes", tmp_path / "s", {"hypotheses": hypotheses}).plan
    rng = np.random.default_rng(0)
    tastes = rng.normal(size=(900, 2)) @ rng.normal(0, 0.5, (2, 100))
    matrix = rng.normal(3 + rng.normal(0, 0.4, 100) + tastes, 0.5).clip(1, 5)
    rows = null_study(plan, predicted_raters(matrix, 400, rng), 400, rng)
    for hypothesis in plan.hypotheses:
        adjusted = result_of(plan, hypothesis, rows)
        plain = result_of(plan, hypothesis.model_copy(update={"covariates": ()}), rows)
        assert abs(adjusted.estimate) < 3 * adjusted.se
        assert abs(plain.estimate) > 6 * plain.se
