"""Test `recstudy tune`."""

import re
import tomllib

import pandas as pd
import pytest


def test_tuning_beats_the_defaults_and_stops_early(recstudy, files, tmp_path):
    options = files(rankings=None, users=None)
    result = recstudy("tune", *options, "--patience", 3, "--out", tmp_path)
    trials = pd.read_csv(tmp_path / "trials.csv")
    best = trials.loc[trials["loss"].idxmin()]
    assert 13 <= len(trials) < 60
    assert "Stopped early" in result.out
    assert best["loss"] < trials["loss"][0] - 0.01
    written = tomllib.loads((tmp_path / "training.toml").read_text())["training"]
    assert written == best[list(written)].to_dict()

    training = ["--training", tmp_path / "training.toml"]
    recstudy("evaluate", *options, *training, "--repetitions", 1, "--out", tmp_path)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert re.search(r"embedding_penalty</td><td[^>]*>(.*?)<", report)[1] == str(
        written["embedding_penalty"]
    )


def test_the_same_seed_tries_the_same_settings(recstudy, files):
    runs = [recstudy("tune", *files(rankings=None), "--trials", 3).out for _ in range(2)]
    assert runs[0] == runs[1]
    assert "tuning_share = 0.33" in runs[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--write"], "--study"), (["--share", 0], "Raise --share")],
)
def test_bad_options(recstudy, files, options, message):
    result = recstudy("tune", *files(rankings=None), *options)
    assert result.status == 1
    assert message in result.err
