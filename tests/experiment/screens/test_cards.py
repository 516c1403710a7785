"""What a card shows under each setting, and what `check` says of faulty ones."""

import io
import random

import pytest
from bs4 import BeautifulSoup
from PIL import Image

from recommender_core.experiment.content.images import image_size
from recommender_core.experiment.content.small_images import LIMITS, shrunk
from recommender_core.experiment.content.texts import direction_of
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.study import load_study
from tests.experiment.screens.examples import study_with
from tests.study.findings import listed_for
from tests.support.studies import ROOT, Walk, edit_toml

ITEMS = """item,title,description,image,Year Made,genres,genres_de,seal,seal_alt,seal_alt_de,blank
a,Alien (1979),"One.\r\nStill one.\r\n\r\nTwo <b>",a.png,1979,Horror | Sci-Fi,Grusel,\
s.png,Sealed,Siegel,
b,¡Brazil,,,,Satire,,,,,
"""
BY_TITLE = '[recommenders]\nall = { type = "random" }\n'
LIST = 'type = "list", length = 2'


def picture(size=(40, 60), kind="png", mode="RGB", **options):
    noise = random.Random(0).randbytes(size[0] * size[1] * 4)
    file = io.BytesIO()
    Image.frombytes(mode, size, noise).save(file, kind, **options)
    return file.getvalue()


def folder_with(tmp_path, *steps, tables="", **files):
    own = {"items.csv": ITEMS, "model.npz": None}
    own |= {"images/a.png": picture(), "images/s.png": picture((30, 10))}
    steps = [f"{{ {step} }}" for step in steps]
    return study_with(tmp_path / "study", steps, BY_TITLE + tables, files=own | files)


def page_of(study, language="en", pages_before=1, **levels):
    walk = Walk(study, language=language, **levels)
    for _ in range(pages_before):
        walk.submit()
    html = Renderer(ROOT, lambda _, file: f"/{file}").screen(walk.procedure, walk.run)
    return BeautifulSoup(html, "html.parser")


def cards_of(page):
    return {card.select_one(".item-title").text: card for card in page.select(".item")}


def test_a_card_has_its_cover_facts_paragraphs_and_badge_in_the_pages_language(tmp_path):
    tables = '[card]\nfacts = ["Year made", "genres"]'
    study = load_study(folder_with(tmp_path, f'{LIST}, badge = "Seal"', tables=tables))
    alien, brazil = (cards_of(page_of(study))[title] for title in ("Alien", "¡Brazil"))
    assert alien.select_one(".item-facts").text == "1979\xa0· Horror, Sci-Fi"
    paragraphs = [each.text for each in alien.select(".item-description > span")]
    assert paragraphs == ["One.\nStill one.", "Two <b>"]
    images = [(image["src"], image["alt"]) for image in alien("img")]
    assert images == [("/small/a.png", ""), ("/small/s.png", "Sealed")]
    assert brazil.select_one(".item-facts").text == "Satire"
    assert brazil.select_one("[data-initial=B]") and not brazil.select("img, .more")
    german = cards_of(page_of(study, "de"))["Alien"]
    assert "Grusel" in german.text and german.select_one(".item-badge")["alt"] == "Siegel"


def test_a_step_replaces_single_keys_by_level_and_nothing_else_differs(tmp_path):
    card = (
        'card = { by = "detail", facts = { lines = 1 }, cover = { facts = [], cover = "square" } }'
    )
    tables = '[factors]\ndetail = ["facts", "cover"]\n[card]\nfacts = "genres"\nlines = 5'
    study = load_study(folder_with(tmp_path, f"{LIST}, {card}", tables=tables))
    with_facts, cropped = (page_of(study, detail=level) for level in ("facts", "cover"))
    assert with_facts.select(".item-facts") and not cropped.select(".item-facts")
    assert with_facts.form["style"] == "--shape: 0.6667; --cover-scale: 1.00; --lines: 1"
    assert cropped.form["style"] == "--shape: 1.0000; --cover-scale: 1.22; --lines: 5"
    assert set(cropped.form["class"]) ^ set(with_facts.form["class"]) == {"cropped"}


def test_titles_look_the_same_with_and_without_a_badge(tmp_path):
    badge = 'badge = { by = "label", off = "", on = "seal" }'
    files = {"items.csv": "item,title,seal\na,A,s.png\nb,B,s.png"}
    folder = folder_with(
        tmp_path, f"{LIST}, {badge}", tables='[factors]\nlabel = ["off", "on"]', **files
    )
    off, on = (page_of(load_study(folder), label=level) for level in ("off", "on"))
    assert off.form["class"] == on.form["class"]
    assert not off("img") and [image["alt"] for image in on("img")] == ["A label on this item"] * 2
    assert "Say what each shows in the column `seal_alt`" in listed_for(folder).warnings


@pytest.mark.parametrize(
    ("step", "image", "card", "is_cut"),
    [
        ('type = "ratings", initial = 2', "", "", False),
        ('type = "price", items = 2', "", "", False),
        ('type = "ratings", initial = 2', "a.png", "", True),
        ('type = "ratings", initial = 2', "", "lines = 2", True),
        (LIST, "", "", True),
        (LIST, "a.png", 'lines = "all"', False),
    ],
)
def test_a_text_that_is_rated_is_not_cut_unless_the_study_says_so(
    tmp_path, step, image, card, is_cut
):
    items = f"item,title,description,image\na,A,A joke,{image}\nb,B,Another,{image}"
    folder = folder_with(tmp_path, step, tables=f"[card]\n{card}", **{"items.csv": items})
    assert ("cut" in page_of(load_study(folder)).form["class"]) == is_cut


def test_the_time_counts_only_the_lines_that_are_shown(tmp_path):
    items = {"items.csv": "item,title,description\n" + f"a,A,{'word ' * 256}\nb,B,{'word ' * 256}"}
    cut = expected_minutes(load_study(folder_with(tmp_path / "a", LIST, **items)))
    whole = load_study(folder_with(tmp_path / "b", f'{LIST}, card.lines = "all"', **items))
    assert expected_minutes(whole).longest - cut.longest == pytest.approx(2)


def test_repeats_are_counted_among_the_lists_that_the_person_meets(tmp_path):
    block = (
        f'for_each = "arm", steps = [{{ {LIST}, when.arm = ["a", "b"] }}, '
        '{ type = "ranking", random = 2 }]'
    )
    tables = '[factors]\narm = { levels = ["a", "b", "c"], within = true }'
    study = load_study(folder_with(tmp_path, f'name = "first", {LIST}', block, tables=tables))
    turns = [page_of(study, pages_before=count).select_one(".turn").text for count in range(1, 7)]
    assert [turn for turn in turns if "List" in turn] == [f"List {n} of 3" for n in (1, 2, 3)]
    assert [turn for turn in turns if "Rank" in turn] == [f"Ranking {n} of 3" for n in (1, 2, 3)]
    apart = load_study(folder_with(tmp_path / "apart", f'name = "first", {LIST}', LIST))
    assert not page_of(apart).select(".turn")


@pytest.mark.parametrize(
    ("settings", "tables", "message"),
    [
        ("", '[card]\nfacts = ["genre"]', "card.facts: items.csv has no column `genre`"),
        (', card.facts = "yaer_made"', "", "steps.list.card.facts: items.csv has no column"),
        (', card.facts = "blank"', "", "No item has a `blank`"),
        (', badge = "sael"', "", "steps.list.badge: items.csv has no column `sael`"),
        (', badge = "genres"', "", "`genres` of the item `b`: `Satire` must be a plain file name"),
        (", card.lines = -1", "", 'Write a whole number from 0 to 50, or "all"'),
        ("", "[card]\nlines = true", 'card.lines: Write a whole number from 0 to 50, or "all"'),
        ("", '[card]\ncover = "round"', "card.cover"),
        (', layout = "list"', "", "steps.list.layout"),
    ],
)
def test_a_faulty_setting_is_an_error(tmp_path, settings, tables, message):
    assert message in listed_for(folder_with(tmp_path, LIST + settings, tables=tables)).errors


def test_html_in_the_catalogue_and_an_untranslated_fact_get_a_warning(tmp_path):
    folder = folder_with(tmp_path, LIST, tables='[card]\nfacts = "genres"', **{"texts/fr.toml": ""})
    assert "has an HTML tag" in listed_for(folder).warnings
    assert "lacks a translation" not in listed_for(folder).warnings
    edit_toml(folder / "study.toml", {"languages": ["en", "de", "fr"]})
    assert "Add `genres_fr` to items.csv" in listed_for(folder).warnings


def test_a_key_with_nothing_to_work_on_gets_a_warning(tmp_path):
    tables, items = '[card]\ncover = "square"\nlines = 2', {"items.csv": "item,title\na,A\nb,B"}
    warnings = listed_for(folder_with(tmp_path, LIST, tables=tables, **items)).warnings
    assert "card.cover: It has no effect" in warnings and "card.lines: It has no effect" in warnings


@pytest.mark.parametrize("name", ["a.png", "s.png"])
@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"<html>Not found</html>",
        picture(kind="tiff"),
        *(picture((200, 300), kind)[:-3000] for kind in ("png", "jpeg", "webp", "gif")),
    ],
    ids=["empty", "text", "tiff", "png", "jpeg", "webp", "gif"],
)
def test_an_unreadable_cover_or_badge_bars_a_launch_but_the_study_loads(tmp_path, name, content):
    folder = folder_with(tmp_path, f'{LIST}, badge = "seal"', **{f"images/{name}": content})
    assert f"images/{name}: This image cannot be read" in listed_for(folder).errors
    assert len(page_of(load_study(folder)).select(".item")) == 2
    (folder / "images" / name).write_bytes(picture(kind="jpeg"))
    assert not listed_for(folder).errors, "Browsers show a JPEG, whatever its name says."


def test_a_badge_is_part_of_the_fingerprint(tmp_path):
    folder = folder_with(tmp_path, f'{LIST}, badge = "seal"')
    before = load_study(folder).fingerprint
    (folder / "images/s.png").write_bytes(picture((31, 10)))
    assert load_study(folder).fingerprint != before


def shrunk_image(path, content):
    path.write_bytes(content)
    small = shrunk(path, LIMITS["small"])
    assert len(small) <= LIMITS["small"].bytes
    return Image.open(io.BytesIO(small))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("png", "RGB"), ("jpeg", "CMYK"), ("png", "I;16"), ("webp", "RGB"), ("gif", "L")],
)
def test_even_noise_is_shrunk_within_the_limits_and_keeps_its_grey(tmp_path, kind, mode):
    small = shrunk_image(tmp_path / "cover", picture((400, 600), kind, mode))
    assert small.size == (360, 540)
    assert 50 < small.convert("L").resize((1, 1)).getpixel((0, 0)) < 150


def test_a_photo_is_turned_upright_and_loses_its_metadata(tmp_path):
    exif = Image.Exif()
    exif.update({274: 6, 270: "biased arm"})
    photo = picture((600, 400), "jpeg", exif=exif, comment="biased arm")
    (tmp_path / "images").mkdir()
    small = shrunk_image(tmp_path / "images/photo.jpg", photo)
    assert small.size == (360, 540) and image_size(tmp_path, "photo.jpg") == (400, 600)
    assert b"biased" not in small.fp.getvalue()


def test_what_was_transparent_is_white(tmp_path):
    image = Image.open(io.BytesIO(picture((400, 600), mode="RGBA")))
    image.paste((0, 0, 0, 0), (0, 0, 100, 100))
    image.save(file := io.BytesIO(), "png")
    assert min(shrunk_image(tmp_path / "logo", file.getvalue()).getpixel((20, 20))) > 245


def test_a_language_or_its_script_decides_the_direction():
    right_to_left = ["ar", "ar-eg", "he", "fa", "ur", "ckb", "ku-arab"]
    left_to_right = ["en", "de-at", "ku", "ug-latn", "zh-hans", "arn"]
    assert set(map(direction_of, right_to_left)) == {"rtl"}
    assert set(map(direction_of, left_to_right)) == {"ltr"}
