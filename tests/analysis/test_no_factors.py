import pandas as pd
import pytest

from tests.experiment.screens.examples import study_with


def test_an_outcome_has_its_mean_in_a_study_without_a_between_factor(tmp_path, recstudy):
    steps, analysis = ['{ type = "questions", ask = ["liking"] }'], 'analysis.outcomes = ["liking"]'
    folder = study_with(tmp_path / "study", steps, analysis)
    recstudy("simulate", folder, "--participants", 8, "--out", tmp_path / "export")
    assert recstudy("analyse", tmp_path / "export", "--out", tmp_path / "results").status == 0
    means, people = (
        pd.read_csv(tmp_path / f"results/tables/{name}.csv")
        for name in ("means_liking", "participants")
    )
    assert means["mean"].iloc[-1] == pytest.approx(people.query("included == 1")["liking"].mean())
