"""Files that could be misread in silence."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender_core.errors import InputError
from recommender_core.files.catalogue import read_catalogue
from recommender_core.files.catalogue_doubts import catalogue_doubts
from recommender_core.files.tables.reading import read_table
from recommender_core.files.tables.writing import write_table
from recommender_core.files.training_data.interactions import read_interactions
from recommender_core.files.training_data.ratings import read_ratings
from recommender_core.files.training_data.vectors import read_vectors
from tests.support.studies import copy_study


def typed(folder, titles, separator="\t"):
    rows = [("item", "title"), *((f"i{n}", title) for n, title in enumerate(titles))]
    path = folder / "items.csv"
    path.write_text("".join(separator.join(row) + "\n" for row in rows), "utf-8")
    return path


def titles_in(path):
    return read_table(path, ["item", "title"]).text("title").tolist()


@pytest.mark.parametrize(
    "titles",
    [
        ["One", '"Open end', "Three", "Four", 'A 12" record', "Six"],
        ['"Hop along" teacher', '"Heroes"', "Three"],
        ['"Hello" and "Goodbye"', '"Never closed'],
        ['"Open end', "Two", 'Vinyl 12"'],
    ],
)
def test_an_unquoted_tsv_is_read_as_typed(tmp_path, titles):
    assert titles_in(typed(tmp_path, titles)) == titles


@pytest.mark.parametrize("separator", ",;|\t")
def test_a_typed_row_among_quoted_ones_keeps_its_marks(tmp_path, separator):
    path = typed(tmp_path, ['"Two\nlines, ""quoted"""', '"Hop along" teacher'], separator)
    assert titles_in(path) == ['Two\nlines, "quoted"', '"Hop along" teacher']


@pytest.mark.parametrize("separator", ",;|")
def test_a_mark_that_would_join_rows_is_refused(tmp_path, separator):
    path = typed(tmp_path, ['"Two\nlines"', '"Open end', "Three", 'A 12" record'], separator)
    with pytest.raises(InputError, match="row 3: A quotation mark"):
        titles_in(path)


@given(st.lists(st.text('"\t\n, a', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_a_properly_quoted_tsv_is_unchanged(tmp_path_factory, titles):
    cells = ['"' + title.replace('"', '""') + '"' for title in titles]
    path = typed(tmp_path_factory.getbasetemp(), ['"Say ""when"""', *cells])
    assert titles_in(path)[1:] == titles


def with_a_stray_byte(path, text, start=b""):
    """Write UTF-8, except that the ? becomes an é in Latin-1. All other accents then garble."""
    path.write_bytes(start + text.encode().replace(b"?", b"\xe9"))
    return path


@pytest.mark.parametrize("start", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize(
    "row",
    ["a,Der König,", "a,“Quoted”,", "a,Война и мир,", "a,Łódź,", "a,A,Márquez", "Größe,A,"],
)
def test_a_catalogue_that_a_stray_byte_garbles_is_warned_of(tmp_path, start, row):
    path = with_a_stray_byte(tmp_path / "i.csv", f"item,title,author\n{row}\nb,Caf?,\n", start)
    doubts = list(catalogue_doubts(read_catalogue(path)))
    assert doubts and all("garbled by a wrong encoding" in message for _, message in doubts)


@pytest.mark.parametrize("read", [read_ratings, read_interactions])
def test_ids_that_a_stray_byte_garbles_are_named_in_training_data(tmp_path, read):
    text = "user,item,rating\nJürgen,a,4\nRen?,a,2\nRen?,Öl,3\n"
    items, users = read(with_a_stray_byte(tmp_path / "r.csv", text), ["a", "Öl"]).notes
    assert "not in the catalogue, such as `Ã–l`" in items
    assert "`JÃ¼rgen` looks garbled" in users


def test_vectors_whose_ids_a_stray_byte_garbles_are_refused(tmp_path):
    path = with_a_stray_byte(tmp_path / "v.csv", "a,0.5,2\nÖl,0.25,3\nCaf?,1.5,4\n")
    with pytest.raises(InputError, match="such as `Öl`, have no vector"):
        read_vectors(path, ["a", "Öl"])


def test_windows_text_that_is_partly_valid_utf_8_is_read(tmp_path):
    titles = ["„Spaß“", "«\xa0café\xa0»"]
    path = typed(tmp_path, titles)
    path.write_bytes(path.read_text("utf-8").encode("windows-1252"))
    assert titles_in(path) == titles


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "196\t242\t3\n186\t302\t3\n",
            "has no header: it begins with 196, 242, 3.*`user,item,rating`",
        ),
        ("1::1193::5::978300760\n1::661::3::978302109\n", "separated by `::`.*`user,item,rating`"),
        ("user::item::rating\n1::661::3\n", "separated by `::`"),
        ("ann,soup,good\nbob,pie,bad\n", "no header.*`user,item,rating`"),
    ],
)
def test_a_missing_header_is_named_as_the_cause(tmp_path, text, message):
    (tmp_path / "r.dat").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "r.dat", ["user", "item", "rating"])


@pytest.mark.parametrize(
    "title",
    ["Fish &amp; Chips", "It&#39;s", "Der KÃ¶nig", "Itâ€™s", "ÐœÐ¾Ñ€Ðµ", '"Open\ni8,Pie\ni9,12"'],
)
def test_a_damaged_title_is_named_by_its_row(tmp_path, title):
    sound = ["R&D; Q&A", "„Spaß“ in São Paulo", "Âge d’or", "Море 海", '"Well,\nyes, twice"']
    catalogue = read_catalogue(typed(tmp_path, [*sound, title], ","))
    assert [place for place, _ in catalogue_doubts(catalogue)] == ["row 7, item i5"]


def test_categories_that_nearly_agree_are_both_named(tmp_path):
    names = ["Soups", "C", "C++", "C#", "1.5", "15", "Sci-Fi", "Soups.", "sci fi"]
    write_table(tmp_path / "i.csv", ["item", "title", "category"], ([name] * 3 for name in names))
    (soups, fiction) = catalogue_doubts(read_catalogue(tmp_path / "i.csv"))
    assert "`Soups` and `Soups.`" in soups[1]
    assert "`Sci-Fi` and `sci fi`" in fiction[1]


def test_check_warns_of_a_damaged_title(tmp_path, recstudy, monkeypatch):
    monkeypatch.chdir(tmp_path)
    items = copy_study("courses", tmp_path / "studies/courses") / "items.csv"
    title = read_catalogue(items).items[2].titles[""]
    items.write_text(items.read_text("utf-8").replace(title, "Fish &amp; Chips", 1), "utf-8")
    assert "row 4, item c003: Part of 'Fish &amp; Chips'" in recstudy("check", "courses").out


@pytest.mark.parametrize(
    ("title", "start"), [("Größe", codecs.BOM_UTF8 + b"item"), ("Size", b"item")]
)
def test_only_a_table_beyond_ascii_has_a_byte_order_mark(tmp_path, title, start):
    write_table(tmp_path / "t.csv", ["item", "title"], [["1", title]])
    assert (tmp_path / "t.csv").read_bytes().startswith(start)
    assert titles_in(tmp_path / "t.csv") == [title]
