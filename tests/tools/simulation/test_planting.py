"""Which effects a set of hypotheses plants, and what the commands say about those they cannot."""

import pandas as pd
import pytest

from recommender_core.study import load_study
from recommender_core.tools.power.trials import results_at_size
from recommender_core.tools.simulation.statement import planted_effects
from tests.tools.simulation.rehearsing import (
    RECOMMENDERS,
    hypothesis,
    made_up_study,
    scenario,
    simulate_for_power,
)

ARMS = RECOMMENDERS + '[factors]\nrecommender = ["chance", "rich", "lean"]'
OFFER = '{ name = "offer", type = "list", pick = true, ask = ["trust", "ease", "returning"] }'
A_B, B_C, A_C = (
    f'recommender = ["{first}", "{second}"]'
    for first, second in (("chance", "rich"), ("rich", "lean"), ("chance", "lean"))
)
ALL = 'recommender = ["chance", "rich", "lean"]'
ON_EASE, ON_TRUST = 'slope = "ease"', 'slope = "trust"'


def three_arms(folder, *declared):
    named = {f"h{number}": hypothesis(*keys) for number, keys in enumerate(declared, start=1)}
    return made_up_study(folder / "study", [OFFER], ARMS, named)


@pytest.mark.parametrize(
    ("declared", "sizes"),
    [
        ([("trust", A_C, 0.5), ("trust", B_C, 0.1)], [0.5, 0.1]),
        ([("trust", A_B, 0.3), ("trust", B_C, 0.2), ("trust", A_C, 0.2)], [0.3, 0.2, 0.5]),
        (
            [
                ("trust", A_B, 0.3),
                ("trust", A_C, 0.3, "equivalent"),
                ("trust", B_C, 0.3, "different"),
            ],
            [0.3, 0, -0.3],
        ),
        ([("trust", A_B, 0.3), ("trust", A_C, None)], [0.3, 0.15]),
        ([("trust", ALL, 0.3, "different"), ("trust", A_B, 0.4)], [0.4, 0.4]),
        ([("trust", ALL, 0.3, "different"), ("trust", A_C, 0.2, "equivalent")], [0.3, 0]),
        ([("trust", "", 0.3, "less", ON_EASE), ("ease", "", 0.3, "less", ON_TRUST)], [-0.3, -0.3]),
        (
            [("trust", A_B, 0.3, "less", ON_EASE), ("trust", A_B, 0.4), ("ease", A_B, 1)],
            [-0.3, 0.4, 1],
        ),
        ([("trust_3", A_B, 0.4)], [0.4]),
        ([("ease", A_B, 0.8), ("trust", A_B, 0.2, "less", 'through = "ease"')], [0.8, -0.2]),
        ([("again", A_B, 0.1, "greater", 'through = "ease"')], [0.1]),
        ([("trust", A_B, 0.2, "greater", 'through = "again"')], [0.2]),
    ],
)
def test_hypotheses_on_one_outcome_hold_together(tmp_path, declared, sizes):
    study = three_arms(tmp_path, *declared)
    stated = [each.size for each in planted_effects(study, scenario(study))]
    assert stated == pytest.approx(sizes, abs=0.002)
    for result, size in zip(
        results_at_size(study, simulate_for_power(study, 4000, 6), 4000, 0.5), sizes, strict=True
    ):
        if result.df_effect > 0:
            continue  # An omnibus test has no estimate. The other hypothesis pins its pattern.
        is_share = "again" in study.plan.hypotheses[0].outcome
        unit = 1 if is_share else result.standardised / result.estimate
        assert result.estimate * unit == pytest.approx(size, abs=3.3 * result.se * unit)


def test_the_commands_say_what_is_not_planted(recstudy, tmp_path):
    study = three_arms(
        tmp_path,
        ("offer.diversity", A_B, 0.3),
        ("offer.picked.calories", A_B, 0.3, "less"),
        ("ease", A_B, None),
        ("trust", A_B, 0.3),
        ("trust", A_B, 0.3, "less"),
        ("again", "", 0.6),
        ("offer.picked.calories", A_B, None, "less"),
    )
    assert {effect.outcome for effect in scenario(study).effects} == {"again"}
    options = "--sizes", 40, "--repetitions", 10, "--jobs", 1, "--out", tmp_path / "power"
    power = recstudy("power", study.folder, *options).out
    simulate = recstudy("simulate", study.folder, "--participants", 3, "--out", tmp_path / "s").out
    assert "h1: not planted, since `offer.diversity` follows from the recom" in simulate
    assert "h2: not planted, since `offer.picked.calories` follows from the lists" in simulate
    for said in (power, simulate):
        assert "h3: no effect (it has no `smallest_effect`)" in said
        assert "h4: no effect, where it expects greater by 0.3" in said
        assert "h6: +0.6 in the share of `yes`. That passes an end" in said
    assert "h2: -0.3 SDs\n    In simulation, the arms themselves produce -" in power
    for said in (power, (tmp_path / "power" / "report.html").read_text("utf-8")):
        assert "the smallest effect of 0.3 is within their reach" in said
        assert "The power of h7 is for the effect that" in said
        assert "Nothing was planted for h3" in said
    found = pd.read_csv(tmp_path / "power" / "power.csv").set_index("test")["power"]
    assert found["h7"] > 0.8, "the richest dishes have far more calories"
    assert found["h2"] < 0.5, "but 40 people do not find 0.3 SDs"


def test_a_papers_effect_is_never_planted_beside_a_hypothesis(tmp_path):
    tables = ARMS.replace("rich", "debiased") + '\n[analysis]\noutcomes = ["trust", "ease"]'
    declared = {"h1": hypothesis("trust", A_C, 0.3)}
    effects = scenario(made_up_study(tmp_path, [OFFER], tables, declared)).effects
    assert {(e.outcome, e.where["recommender"]) for e in effects} == {
        ("trust", "chance"),
        ("trust", "lean"),
    }


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ("outcome = 'offer.diversity'", "follows from the recommenders"),
        ("outcome = 'trust_1'", "a question of the score `trust`"),
        ("outcome = 'again', option = 'maybe'", "one of: no, yes"),
        ("outcome = 'trust', option = 'yes'", "no `yes`"),
        ("outcome = 'ease', per = 'offer.picked.organic'", "neither a number nor an answer"),
        (
            "outcome = 'trust', per = 'ease' }, { d = 1, outcome = 'ease', per = 'trust'",
            "leads back",
        ),
    ],
)
def test_an_effect_that_cannot_be_planted_is_refused(recstudy, tmp_path, effect, message):
    study = three_arms(tmp_path, ("trust", A_B, 0.3))
    (path := tmp_path / "mine.toml").write_text(f"effects = [{{ d = 0.1, {effect} }}]")
    result = recstudy("simulate", study.folder, "--scenario", path, "--out", tmp_path / "out")
    assert (result.status, message in result.err) == (1, True)


def with_a_questionnaire_named_diversity(folder, steps, outcome):
    """It takes the place of `variety`, and has the name of one of a list's own measures."""
    made_up_study(folder, steps, ARMS, {})
    questionnaires = folder / "questionnaires"
    (questionnaires / "variety.toml").rename(questionnaires / "diversity.toml")
    settings = (folder / "study.toml").read_text().replace('"variety"', '"diversity"')
    hypotheses = f'hypotheses = [{{ name = "h1", {hypothesis(outcome, A_B, 0.5)} }}'
    (folder / "study.toml").write_text(settings.replace("hypotheses = [", hypotheses))
    return load_study(folder)


ASKING_OFFER = '{ name = "offer", type = "list", ask = ["variety"] }'
ASKING_LATER = '{ name = "later", type = "questions", ask = ["variety"] }'


def test_a_lists_diversity_is_not_taken_for_a_questionnaire_of_that_name(tmp_path):
    study = with_a_questionnaire_named_diversity(tmp_path, [ASKING_OFFER], "offer.diversity")
    assumed = scenario(study)
    assert assumed.effects == ()
    assert "follows from the recommenders" in planted_effects(study, assumed)[0].words


def test_a_question_of_that_questionnaire_still_gets_its_effect(tmp_path):
    steps = [ASKING_OFFER, ASKING_LATER]
    study = with_a_questionnaire_named_diversity(tmp_path, steps, "offer.variety_1")
    (result,) = results_at_size(study, simulate_for_power(study, 4000, 6), 4000, 0.5)
    assert result.standardised == pytest.approx(0.5, abs=0.13)
