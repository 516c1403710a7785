"""Item vectors, as pandas, R, gensim and implicit save them."""

import gzip
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from recommender_core.errors import InputError
from recommender_core.files.training_data.vectors import read_vectors
from tests.support.studies import ROOT

# The row numbers 0 to 5 and 1 to 6 hold every ID too, so a reader that takes them sees no gap.
ITEMS = ["1", "2", "3", "4"]
SAVED = [3, 1, 4, 2, 9, 8]
RIGHT = [[n + 0.5, -n - 0.25] for n in range(1, 5)]


def frame(name, dimensions=("f1", "f2")):
    return pd.DataFrame([(n, n + 0.5, -n - 0.25) for n in SAVED], columns=[name, *dimensions])


def read(folder, content, name="v.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_vectors(folder / name, ITEMS)


TABLES = {
    **{name: frame(name).to_csv() for name in ("book_id", "animeId", "ISBN", "isbn13", "Werk")},
    "numbered": frame("book_id", (0, 1)).to_csv(),
    "all numbered": frame(0, (1, 2)).to_csv(),
    "named dimensions": frame("book_id", ("hybrid", "kids")).to_csv(),
    "x and y": frame("book_id", "xy").to_csv(),
    "x, y and a year": frame("book_id", "xy").assign(Year=[1999, 2004] * 3).to_csv(),
    "saved twice": frame("Werk").reset_index(names="Unnamed: 0").to_csv(),
    "reset twice": frame("track_id").reset_index().reset_index().to_csv(index=False),
    "filtered": frame("book_id").set_axis([4, 3, 2, 1, 7, 9]).to_csv(),
    "an index named id": frame("book_id").to_csv(index_label="id"),
    "R's X": frame("book_id", "ab").set_axis(range(1, 7)).to_csv(index_label="X"),
    "R's write.table": frame("book_id").set_axis(range(1, 7)).to_csv(sep=" ", index_label=False),
    "no header": frame("book_id").to_csv(header=False),
    "row numbers last": frame("book_id").assign(**{"": range(6)}).to_csv(index=False),
    "a row of units": frame("book_id").to_csv().replace("\n", "\n,text,logits,logits\n", 1),
    "the ID last": frame("book_id").iloc[:, [1, 2, 0]].to_csv(),
    "the index as the ID": frame("a").set_index("a").assign(title="Emma").to_csv(index_label=""),
}


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_row_numbers_are_neither_ids_nor_a_dimension(tmp_path, text):
    assert read(tmp_path, text).vectors.tolist() == RIGHT


def test_row_numbers_do_not_stand_in_for_ids_that_match_nothing(tmp_path):
    with pytest.raises(InputError, match=r"4 of the catalogue's 4 items.*`book_id`"):
        read(tmp_path, frame("book_id").assign(book_id=range(70, 76)).to_csv())


def test_row_numbers_that_are_the_only_ids_are_mentioned(tmp_path):
    found = read(tmp_path, pd.DataFrame(RIGHT, index=range(1, 5)).to_csv())
    assert found.vectors.tolist() == RIGHT and "row numbers" in found.notes[0]


def test_a_title_with_a_number_does_not_hide_the_header(tmp_path):
    table = frame("item").assign(bias=0.5).to_csv(index=False)
    assert read(tmp_path, "Trained in,2024\n" + table).vectors.tolist() == RIGHT


def test_two_columns_that_could_be_the_ids_are_both_named(tmp_path):
    both = frame("book_id").assign(movie_id=[4, 3, 2, 1, 7, 9])
    with pytest.raises(InputError, match=r"`book_id` and `movie_id`.*`item`"):
        read(tmp_path, both.to_csv(index=False))
    named = both.rename(columns={"book_id": "item"})
    assert read(tmp_path, named.to_csv(index=False)).vectors.tolist() == RIGHT


@pytest.mark.parametrize("token", ['"', '"a', ",", ";", "|", "is", "id", "\xa0", "a\u2028b", "a b"])
@pytest.mark.parametrize(("shape", "separator"), [("7 2\n", " "), ("", " "), ("", "\t")])
def test_any_token_may_stand_in_word2vec_text(tmp_path, token, shape, separator):
    lines = frame("item").to_csv(sep=separator, header=False, index=False).splitlines(True)
    # A TSV that begins with a quotation mark counts as one that quotes its cells.
    for place in (1, 3) if separator == "\t" else (0, 3):
        text = [shape, *lines[:place], f"{token}{separator}0.1{separator}0.2\n", *lines[place:]]
        assert read(tmp_path, "".join(text), "v.txt").vectors.tolist() == RIGHT


@pytest.mark.parametrize(
    "options",
    [{"sep": ";", "decimal": ","}, {"sep": "\t", "decimal": ","}, {"sep": "|"}, {"sep": " "}, {}],
)
@pytest.mark.parametrize("above", ["", "Vectors; trained, 2024\n", "# A remark\n" * 20])
def test_the_separator_is_found_below_any_title(tmp_path, options, above):
    text = above + frame("item").to_csv(index=False, **options)
    if options == {"sep": " "}:
        text = text.replace("A remark", "remark").replace("; trained, ", ",")
    assert read(tmp_path, text).vectors.tolist() == RIGHT


def test_vectors_that_no_separator_fits_are_refused(tmp_path):
    with pytest.raises(InputError, match="have no vector"):
        read(tmp_path, frame("item").to_csv(index=False, sep=" ", decimal=","))


BINARY = b"4 2\n" + b"".join(
    f"{item} ".encode() + np.float32(vector).tobytes()
    for item, vector in zip(ITEMS, RIGHT, strict=True)
)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BINARY, "word2vec's binary format.*binary=False"),
        (b"\x80\x04\x95gensim.models.keyedvectors", "pickle.*save_word2vec_format"),
        (gzip.compress(b"1 0.5 2\n", mtime=0), "gzip"),
        (b"PAR1\x15\x00\x15", "not a table of vectors"),
    ],
    ids=["binary", "pickle", "gzip", "parquet"],
)
def test_a_format_that_is_not_read_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, "v.bin")


def test_the_manuals_recipe_keeps_the_bias_that_bpr_stores_last(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "docs/models.md").read_text("utf-8")
    recipe = re.search(r"# BayesianPersonalizedRanking.*?\n\n", manual, re.S)[0]
    model = SimpleNamespace(item_factors=np.c_[RIGHT, [7, 5, 6, 8]])
    exec(recipe, {"numpy": np, "ids": ITEMS, "model": model})
    found = read_vectors(tmp_path / "vectors.npz", ITEMS)
    assert (found.vectors.tolist(), found.biases.tolist()) == (RIGHT, [7, 5, 6, 8])
