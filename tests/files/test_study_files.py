"""A study's media, pages and TOML files, as Macs, recorders and word processors save them."""

import io
import struct
import unicodedata
import wave

import pytest
from PIL import Image

from recommender_core.errors import InputError
from recommender_core.experiment.content.media import clip_fault, read_clip
from recommender_core.files.toml_file import read_toml
from recommender_core.study import load_study
from recommender_core.tools.preview.document import preview_of
from tests.experiment.screens.examples import study_with
from tests.support.plans import study_with as small_study
from tests.support.studies import edit_toml


def wav(stated_size=None):
    """Three seconds. A program that writes to a pipe cannot go back to fill in the sizes."""
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(48_000))
    content = bytearray(file.getvalue())
    if stated_size is not None:
        struct.pack_into("<I", content, 4, min(stated_size + 36, 0xFFFFFFFF))
        struct.pack_into("<I", content, 40, stated_size)
    return bytes(content)


def png():
    file = io.BytesIO()
    Image.new("RGB", (4, 4)).save(file, "png")
    return file.getvalue()


def put(folder, content):
    (folder / "media").mkdir()
    (folder / "media/a.wav").write_bytes(content)


@pytest.mark.parametrize("stated_size", [0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000, 0x80000000])
def test_a_streamed_wav_has_the_length_of_its_sound(tmp_path, stated_size):
    put(tmp_path, wav(stated_size))
    assert clip_fault(tmp_path, "a.wav", "audio") is None
    assert read_clip(tmp_path, "a.wav").seconds == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [(wav(0), "header says that it holds no sound"), (b"RF64" + wav()[4:], "RF64")],
    ids=["no size", "RF64"],
)
def test_a_wav_that_not_every_browser_reads_gets_its_true_cause(tmp_path, content, cause):
    put(tmp_path, content)
    assert cause in clip_fault(tmp_path, "a.wav", "audio")


def with_accents(folder, saved, written):
    page = '<img src="images/Café.png" alt=""><audio src="media/Für Elise.wav"></audio>'
    items = "item,title,image,audio\na,A,Öl.png,Für Elise.wav\nb,B,Öl.png,Für Elise.wav\n"
    files = {
        "pages/Erklärung.html": unicodedata.normalize(written, page + '{% include "Fuß ü.html" %}'),
        "pages/Fuß ü.html": "<p>The end</p>",
        "images/Café.png": png(),
        "images/Öl.png": png(),
        "media/Für Elise.wav": wav(),
        "items.csv": unicodedata.normalize(written, items),
    }
    step = unicodedata.normalize(written, '{ type = "page", template = "Erklärung.html" }')
    files = {unicodedata.normalize(saved, name): content for name, content in files.items()}
    return study_with(folder, [step], files=files | {"model.npz": None})


@pytest.mark.parametrize(("saved", "written"), [("NFD", "NFC"), ("NFC", "NFD"), ("NFD", "NFD")])
def test_a_file_is_found_however_its_accents_are_spelled(tmp_path, saved, written):
    study = load_study(with_accents(tmp_path / "a", saved, written))
    assert study.clip_of("a", "en").seconds == 3
    assert "The end" in preview_of(study)
    moved = load_study(with_accents(tmp_path / "b", "NFC", written))
    assert study.fingerprint == moved.fingerprint


def test_new_copies_files_that_a_mac_has_named(tmp_path, monkeypatch, recstudy):
    monkeypatch.chdir(tmp_path)
    recstudy("init", ".")
    source = with_accents(tmp_path / "mac", "NFD", "NFC")
    said = recstudy("new", "tunes", "--from", "prices", "--items", source / "items.csv").out
    assert "not shown" not in said  # Pages play the column `audio`.
    assert (tmp_path / "studies/tunes/media/Für Elise.wav").read_bytes() == wav()
    assert (tmp_path / "studies/tunes/images/Öl.png").read_bytes() == png()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sets\xa0= 3", "no-break space.*ordinary space"),
        ('\xa0\xa0title = "Für – alle"', "no-break space"),
        ("sets = 3\u202f", "narrow no-break space"),
        ("sets =\u30003", "ideographic space"),
        ("shuffle = tr\u200bue", "zero width space.*Delete"),
        ("\ufeffsets = 3", "zero width no-break space.*Delete"),
        ("se\xadts = 3", "soft hyphen.*Delete"),
        ("minimum = −3", "minus sign.*Type -"),
        ("minimum = –3", "en dash.*Type -"),
        ("sets ＝ 3", "fullwidth equals sign.*Type ="),
        ("title = „Films“", 'low-9 quotation mark.*Type "'),
        ('title = "Für – alle”', 'right double quotation mark.*Type "'),
        ('title = "One\x0btwo"', r"U\+000B"),
    ],
)
def test_a_character_that_breaks_toml_is_named_with_its_line(tmp_path, line, cause):
    (tmp_path / "s.toml").write_text(f'text = "5\xa0€ – „so“" # it’s fine\n{line}\n', "utf-8")
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        read_toml(tmp_path / "s.toml")


@pytest.mark.parametrize("line", ['title = "A – B', 'title = "A\xa0B" 3 # –', "title = Für"])
def test_a_character_is_not_blamed_for_another_mistake(tmp_path, line):
    (tmp_path / "s.toml").write_text(f"{line}\n", "utf-8")
    with pytest.raises(InputError, match="Texts need straight"):
        read_toml(tmp_path / "s.toml")


def test_an_invisible_character_in_a_name_is_the_cause_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = small_study()
    edit_toml(folder / "study.toml", {"steps.1.ask": ["about_you\u200b"]})
    with pytest.raises(InputError, match="zero width space"):
        load_study(folder)
