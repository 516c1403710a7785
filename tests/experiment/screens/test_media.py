"""Sound and video: which files can be played, and what is stored of playing them."""

import io
import wave

import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.content.media import clip_fault, read_clip
from recommender_core.experiment.records import Event, Measurement
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.study import load_study
from tests.experiment.screens.examples import BY_QUALITY, SAMPLES, study_with, with_media
from tests.support.studies import Walk

LIST = '{ type = "list", length = 2, listen = %s }'


def silence(seconds):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000 * seconds))
    return file.getvalue()


def sample(name):
    return (SAMPLES / name).read_bytes()


def put(folder, name, content):
    (folder / "media").mkdir(exist_ok=True)
    (folder / "media" / name).write_bytes(content)
    return "video" if name.endswith(("mp4", "webm")) else "audio"


@pytest.mark.parametrize(
    "name", ["tone.mp3", "tone.m4a", "tone.opus", "pattern.mp4", "pattern.webm", "Made.WAV"]
)
def test_a_playable_file_has_its_length(tmp_path, name):
    kind = put(tmp_path, name, silence(3) if name == "Made.WAV" else sample(name))
    assert clip_fault(tmp_path, name, kind) is None
    assert read_clip(tmp_path, name).seconds == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp3", b"<html>Not found</html>", "no MP3 file"),
        ("a.mp3", silence(1), "no MP3 file"),
        ("a.mp3", sample("tone.mp3")[:1500], "cut short"),
        ("a.wav", b"", "no .wav file"),
        ("a.wav", silence(3)[:9000], "cut short"),
        ("a.m4a", sample("lossless.m4a"), "coded as alac"),
        ("a.mp4", sample("pattern.mp4")[:-500], "cut short"),
        ("a.mp4", sample("hevc.mp4"), "no H.264 picture"),
        ("a.mp4", sample("tone.m4a"), "no H.264 picture"),
        ("a.mp4", sample("yuv444.mp4"), "phones do not read"),
        ("a.webm", sample("pattern.mp4"), "no WebM file"),
        ("a.wma", b"", "ends in .mp3"),
    ],
    ids=range(12),
)
def test_an_unplayable_file_is_named_with_its_cause(tmp_path, name, content, cause):
    assert cause in clip_fault(tmp_path, name, put(tmp_path, name, content))


def test_a_missing_file_and_a_needless_listen_stop_the_study(tmp_path):
    with pytest.raises(InputError, match=r"item i2: The audio file `gone\.mp3` is missing"):
        load_study(study_with(tmp_path / "a", [LIST % 1], BY_QUALITY, files=with_media("gone.mp3")))
    with pytest.raises(InputError, match=r"steps\.choices\.listen: This step shows no sound"):
        load_study(study_with(tmp_path / "b", ['{ type = "choices", listen = 1 }']))


def test_the_fingerprint_covers_the_files_that_are_shown(tmp_path):
    folder = study_with(tmp_path / "s", [LIST % 1], BY_QUALITY, files=with_media())
    before = load_study(folder).fingerprint
    put(folder, "unused.wav", silence(1))
    assert load_study(folder).fingerprint == before
    put(folder, "tone.mp3", sample("tone.mp3") + b"\0")
    assert load_study(folder).fingerprint != before


def test_plays_are_events_and_measures_and_too_few_seconds_are_refused(tmp_path):
    study = load_study(study_with(tmp_path / "s", [LIST % 2], BY_QUALITY, files=with_media()))
    assert {"list.plays", "list.seconds_played"} <= {m.name for m in study.plan.measures}
    walk = Walk(study).go_to("list")
    with pytest.raises(Invalid, match=r"errors\.listen"):
        walk.submit(played_1="0:1999", played_2="0:3000")
    walk.submit(played_1="500:1500 4000:500", played_2="9000:3000")
    played = [(e.item, e.response_ms, e.amount) for e in walk.stored(Event) if e.event == "played"]
    assert played == [("i12", 500, 1.5), ("i12", 4000, 0.5), ("i11", 9000, 3)]
    measured = {(m.measure, m.item): m.value for m in walk.stored(Measurement) if m.item}
    assert measured == {
        ("plays", "i12"): 2,
        ("seconds_played", "i12"): 2,
        ("plays", "i11"): 1,
        ("seconds_played", "i11"): 3,
    }


def test_a_short_file_need_only_be_played_to_its_end(tmp_path):
    study = load_study(study_with(tmp_path / "s", [LIST % 30], BY_QUALITY, files=with_media()))
    assert Walk(study).go_to("list").submit(played_1="0:3000", played_2="0:3000").person.finished_at
