import pytest

from recommender_core.errors import InputError
from recommender_core.study import load_study
from recommender_core.study.readiness import launch_warnings
from tests.experiment.screens.examples import study_with
from tests.support.mock_panel import CONNECT_DONE, SECTIONS, SONA_CREDIT
from tests.support.studies import copy_study, edit_toml

CREDIT = SECTIONS["sona"]["completed"]


def study_on(folder, **sections):
    study_with(folder, ['{ type = "questions", ask = "liking" }'])
    (folder / "model.npz").unlink()
    edit_toml(folder / "study.toml", sections)
    return folder


@pytest.mark.parametrize(
    ("panel", "message"),
    [
        ({"type": "other", "completed": "http://panel.example/T0KEN"}, "begins with https://"),
        ({"type": "other", "completed": "javascript:alert(1)//https://"}, "begins with https://"),
        ({"type": "other", "completed": "https://{id}.example/T0KEN"}, "may only come later"),
        ({"type": "other", "completed": "https://panel.example/?a={pid}"}, "only gap"),
        ({"type": "other", "completed": "https://panel.example/ T0KEN"}, "without spaces"),
        ({"type": "other", "id_parameter": "?rid="}, "name alone"),
        ({"type": "sona", "completed": SONA_CREDIT}, "Add &survey_code={id}"),
        ({"type": "sona", "completed": CREDIT, "no_consent": CREDIT}, "credit for declining"),
        ({"type": "connect", "completed": CONNECT_DONE, "screened_out": CONNECT_DONE}, "Partial"),
        ({"type": "prolific", "completed": "A", "screened_out": "A"}, "its own code"),
        ({"type": "mturk"}, "'prolific', 'sona', 'connect' or 'other'"),
        ({"type": "sona", "complete": "A"}, "did you mean `completed`"),
        ({"completed": CREDIT}, "panel.type: This is missing"),
    ],
)
def test_a_faulty_panel_is_refused_without_repeating_its_token(tmp_path, panel, message):
    with pytest.raises(InputError) as refusal:
        load_study(study_on(tmp_path / "s", panel=panel))
    assert message in str(refusal.value) and "T0KEN" not in str(refusal.value)


def test_two_sections_with_codes_are_refused(tmp_path):
    with pytest.raises(InputError, match="Remove one"):
        load_study(study_on(tmp_path / "s", panel=SECTIONS["sona"], prolific={"completed": "A"}))


def test_prolifics_whole_link_stands_for_its_code(tmp_path):
    pasted = {
        "type": "prolific",
        "completed": " https://app.prolific.com/submissions/complete?cc=C1",
    }
    assert load_study(study_on(tmp_path / "s", panel=pasted)).panel.completed == "C1"


def test_a_panel_keeps_the_fingerprint_and_texts_about_prolific_are_named(tmp_path):
    folder = copy_study("courses", tmp_path / "courses")
    for language in ("en", "de"):
        about_prolific = {"closed.full": "Return it on Prolific.", "exit.link": "Back to Prolific"}
        edit_toml(folder / "texts" / f"{language}.toml", about_prolific)
    on_prolific = load_study(folder)
    edit_toml(folder / "study.toml", {"prolific": None, "panel": SECTIONS["sona"]})
    study = load_study(folder)
    assert study.fingerprint == on_prolific.fingerprint
    warnings = [str(warning) for warning in launch_warnings(study) if "Prolific" in str(warning)]
    assert len(warnings) == 2 and "closed.full" in warnings[0] and "exit.link" not in warnings[0]


def test_neither_a_preview_nor_a_copy_holds_the_token(tmp_path, recstudy, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = study_on(tmp_path / "studies" / "first", panel=SECTIONS["sona"])
    assert recstudy("preview", study, "--out", "preview").status == 0
    assert recstudy("new", "second", "--from", study).status == 0
    assert "Return to SONA" in (tmp_path / "preview/preview.html").read_text("utf-8")
    assert load_study(tmp_path / "studies/second").panel.type == "sona"
    files = [path for path in tmp_path.rglob("*") if path.is_file() and study not in path.parents]
    assert not [path for path in files if b"T0KEN" in path.read_bytes()]
