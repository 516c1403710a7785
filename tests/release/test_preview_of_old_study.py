"""A study of format 1 declares no debrief passages, so they must follow from its factors."""

import shutil

from recommender_core.study import load_study
from recommender_core.tools.preview.document import preview_of
from tests.support.studies import ROOT, edit_toml


def test_the_debrief_speaks_only_of_arms_that_exist(tmp_path):
    folder = shutil.copytree(ROOT / "tests/release/0.1.0/studies/courses", tmp_path / "courses")
    edit_toml(folder / "study.toml", {"factors": {"recommender": ["biased"]}, "languages": ["en"]})
    assert "Chance decided" not in preview_of(load_study(folder))
