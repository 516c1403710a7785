"""A reverse key in a questionnaire without a score turns its own question round."""

import pytest

from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.sample import Sample
from recommender_core.study import load_study
from recommender_core.tools.power.trials import results_at_size
from tests.tools.simulation.rehearsing import (
    NO_LOSSES,
    hypothesis,
    made_up_study,
    simulate_export,
    simulate_for_power,
)

ASKING = '{ type = "questions", ask = ["fit"], title = { by = "tone", warm = "A", cold = "B" } }'
UNSCORED = 'labels = ["No", "Yes"]\nquestions = [{ name = "doubt", text = "Q", reverse = true }]'


@pytest.fixture
def study(tmp_path):
    declared = {"h1": hypothesis("fit", 'tone = ["warm", "cold"]', 1.5)}
    made_up_study(tmp_path, [ASKING], '[factors]\ntone = ["warm", "cold"]', declared)
    (tmp_path / "questionnaires/fit.toml").write_text(UNSCORED)
    settings = tmp_path / "study.toml"
    settings.write_text(settings.read_text().replace('outcome = "fit"', 'outcome = "doubt"'))
    return load_study(tmp_path)


def test_a_hypothesis_is_planted_and_tested_on_the_reversed_answers(study):
    export = simulate_export(study, 60, rates=NO_LOSSES)
    given = export.answers.merge(export.participants[["participant", "tone"]])
    means = given.groupby("tone")["value"].mean()
    assert means["warm"] < means["cold"] - 1
    tested = observations_for(Sample(export), study.plan.hypotheses[0]).rows
    assert sorted(tested["value"]) == sorted(8 - given["value"])


def test_power_finds_the_effect_in_the_expected_direction(study):
    (result,) = results_at_size(study, simulate_for_power(study, 1000, 4), 1000, 0.5)
    assert result.standardised == pytest.approx(1.5, abs=0.25)
