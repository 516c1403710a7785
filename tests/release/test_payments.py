"""IDs that a release before 0.3.0 stored from a faulty link are paid correctly, or not at all."""

from pathlib import Path

import pytest

from recommender_core.study import load_study
from tests.support.mock_panel import SECTIONS
from tests.support.payouts import earn_bonus, lines_of, on_panel, price_step, write_export


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def test_an_id_with_the_rest_of_the_link_glued_on_is_the_person_on_prolifics_list(recstudy):
    study = load_study(on_panel([price_step()]))
    export = write_export(study, [earn_bonus(study, 1, "late?PROLIFIC_PID=late")])
    Path("prolific.csv").write_text("Participant id,Status\nlate,TIMED-OUT\n")
    recstudy("payments", export, "--prolific", "prolific.csv")
    assert lines_of("payments", "approve.txt") == ["late"]
    assert lines_of("payments", "bonuses*.txt") == ["late,0.99"]
    (mismatch,) = lines_of("payments", "mismatches.csv")[1:]
    assert mismatch.startswith('late,"timed out on Prolific, but completed here')


def test_a_placeholder_that_an_earlier_release_stored_is_on_no_list(recstudy):
    study = load_study(on_panel([price_step()], panel=SECTIONS["sona"]))
    walks = [earn_bonus(study, seed, name) for seed, name in enumerate(["ann", "[RID]"])]
    assert "1 completed with no usable ID" in recstudy("payments", write_export(study, walks)).out
    assert len(lines_of("payments", "sona_credit.csv")) == 2
    assert lines_of("payments", "bonuses*.txt") == ["ann,0.99"]
    assert not [line for line in lines_of("payments", "[!.]*") if "[RID]" in line]
