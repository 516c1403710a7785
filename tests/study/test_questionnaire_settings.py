"""No setting of a questionnaire is ignored in silence, and no question is a dead end."""

import pytest

from recommender_core.study import load_study
from tests.experiment.screens.examples import study_with
from tests.study.findings import listed_for

GROUPS = 'groups = { question = "pet", labels = ["cat", "dog"] }'
NUMBER = 'type = "number", minimum = 18, maximum = 99'
CHOICE = 'type = "choice", options = { a = "A", b = "B" }'
LABELS = 'labels = ["No", "Yes"]'


def with_entry_question(folder, keys, scale="", steps=(), tables=""):
    """Write a study that asks a question with these keys on the page of the group question."""
    questionnaire = f'{scale}\nquestions = [{{ name = "mine", text = "Q", {keys} }}]'
    files = {"questionnaires/own.toml": questionnaire, "model.npz": None}
    study_with(folder, steps, GROUPS + tables, files=files)
    entry = '{ type = "questions", ask = ["person", "own"] }, { type = "assign" }'
    settings = (folder / "study.toml").read_text().replace('{ type = "assign" }', entry)
    (folder / "study.toml").write_text(settings.replace('["en", "de"]', '["en"]'))
    return folder


@pytest.mark.parametrize(
    ("keys", "scale", "place"),
    [
        ("expected = 2, reverse = true", LABELS, "mine.reverse"),
        (f"{NUMBER}, screen_out_below = 18", "", "mine.screen_out_below"),
        (f"{NUMBER}, screen_out_above = 120", "", "mine.screen_out_above"),
        (CHOICE, "points = 5", "points"),
        (LABELS, LABELS, "labels"),
        (f'{CHOICE}, variants.cat = "Miaow?"', "", "mine.variants"),
    ],
)
def test_a_setting_without_an_effect_is_warned_of(tmp_path, keys, scale, place):
    errors, warnings = listed_for(with_entry_question(tmp_path / "study", keys, scale))
    (warning,) = (line for line in warnings.splitlines() if "own.toml" in line)
    assert not errors and f", {place}: " in warning


def test_settings_with_an_effect_are_not_warned_of(tmp_path):
    folder = with_entry_question(tmp_path / "study", f"{NUMBER}, screen_out_below = 19")
    assert "own.toml" not in "".join(listed_for(folder))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (f'{CHOICE}, screen_out = ["a", "b"]', "Every option screens people out"),
        (f'{CHOICE}, screen_out = ["a"], expected = "a"', "`a` is the expected answer"),
        (f"{NUMBER}, screen_out_below = 65, screen_out_above = 18", "Every number"),
        ('type = "number", minimum = 0.1, maximum = 0.9', "No whole number"),
    ],
)
def test_a_question_that_nobody_can_pass_bars_a_launch(tmp_path, recstudy, keys, cause):
    # To compare these arms, `check` would take simulated people through the questions.
    arms = '\nrecommenders = { a.type = "random", b.type = "random" }'
    arms += '\nfactors.recommender = ["a", "b"]'
    steps = ['{ type = "choices" }', '{ type = "list" }']
    folder = with_entry_question(tmp_path / "study", keys, steps=steps, tables=arms)
    result = recstudy("check", folder)
    assert result.status == 1 and cause in result.out and "must not be launched" in result.out
    assert load_study(folder)  # Whoever is midway can still finish.
