"""A study in format 1 gains no recording and no sound that its consent page never mentioned."""

import shutil

import pandas as pd

from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from recommender_core.study.upgrading import upgrade_study
from tests.experiment.screens.test_focus_and_pasting import NOTED, TOLD, html_of, recorded
from tests.release.frozen import RELEASE
from tests.support.studies import Walk


def test_a_released_study_records_nothing_also_after_its_upgrade(tmp_path):
    folder = shutil.copytree(RELEASE / "studies" / "jokes", tmp_path / "jokes")
    for study in upgrade_study(folder)[:2]:
        walk = Walk(study)
        assert TOLD not in html_of(walk)
        assert 'name="away"' not in html_of(walk.submit())
        assert recorded(walk.submit(**NOTED)) == []


def test_a_released_study_with_an_audio_column_runs_as_before(tmp_path):
    folder = shutil.copytree(RELEASE / "studies" / "jokes", tmp_path / "jokes")
    before = load_study(folder).fingerprint
    table = pd.read_csv(folder / "items.csv", dtype=str)
    table.assign(audio="yes").to_csv(folder / "items.csv", index=False)
    study, _, warnings = inspect_study(folder)
    assert (study.fingerprint, study.clips) == (before, {})
    assert any("`audio` plays only in format 2" in warning.message for warning in warnings)
