"""The films and ratings here are made up; only the layouts are GroupLens's."""

import shutil

import pandas as pd
import pytest

from recommender_core.files.catalogue import read_catalogue
from recommender_core.files.tables import long_table
from recommender_core.files.training_data.movielens_layouts import GENRES_100K
from recommender_core.files.training_data.ratings import read_ratings

FILMS = [
    (1, "Rare (1990)", "Drama"),
    (2, "Harbour, The (Été, L') (1995)", "Comedy|Sci-Fi"),
    (3, '"Salt" &#38; Pepper (2001)', "Drama"),
    (4, "Undated", "unknown"),
    (5, "Unrated (1980)", "War"),
]
RATED = [(1, 1, 5), (1, 2, 4), (2, 2, 3), (3, 2, 1), (1, 3, 2), (3, 3, 5), (2, 4, 4), (3, 4, 4)]
RATINGS = [(*row, 900_000_000) for row in RATED]
GENDERS = {1: "F", 2: "M", 3: "F", 4: "M"}


def lines(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode("latin-1")


def flags(genres):
    return [int(genre in genres.split("|")) for genre in GENRES_100K]


LAYOUTS = {
    "100k": {
        "u.data": lines(RATINGS, "\t"),
        "u.item": lines([(n, title, "", "", "", *flags(g)) for n, title, g in FILMS], "|"),
        "u.user": lines([(n, 30, g, "other", "00000") for n, g in GENDERS.items()], "|"),
    },
    "1m": {
        "ratings.dat": lines(RATINGS, "::"),
        "movies.dat": lines(FILMS, "::"),
        "users.dat": lines([(n, g, 25, 0, "00000") for n, g in GENDERS.items()], "::"),
    },
    "32m": {
        "ratings.csv": lines([("userId", "movieId", "rating", "timestamp"), *RATINGS], ","),
        "movies.csv": pd.DataFrame(FILMS, columns=["movieId", "title", "genres"])
        .replace("unknown", "(no genres listed)")
        .to_csv(index=False, lineterminator="\r\n")
        .encode(),
    },
}


@pytest.fixture
def shipped(tmp_path):
    def ship(layout, zipped=False, changes=None):
        folder = tmp_path / f"ml-{layout}"
        folder.mkdir()
        for name, content in (LAYOUTS[layout] | (changes or {})).items():
            (folder / name).write_bytes(content)
        if zipped:
            shutil.make_archive(folder, "zip", tmp_path, folder.name)
        return folder.with_suffix(".zip") if zipped else folder

    return ship


@pytest.fixture
def run(recstudy, tmp_path):
    def imported(path, top=3):
        return recstudy("import", "movielens", path, "--top", top, "--out", tmp_path / "out")

    return imported


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("zipped", [False, True])
def test_every_layout_gives_the_same_tables(shipped, run, tmp_path, layout, zipped):
    result = run(shipped(layout, zipped))
    assert "3 films" in result.out and "7 ratings by 3 people" in result.out
    assert "Harper" in result.out and "no commercial use" in result.out
    catalogue = read_catalogue(tmp_path / "out/items.csv")
    columns = ("item", "title", "year", "category", "genres")
    assert [[catalogue.cell(item, name) for name in columns] for item in catalogue.ids] == [
        ["2", "The Harbour (L'Été) (1995)", "1995", "Comedy", "Comedy|Sci-Fi"],
        ["3", '"Salt" & Pepper (2001)', "2001", "Drama", "Drama"],
        ["4", "Undated", "", "", ""],
    ]
    assert catalogue.pools_given and len(catalogue.pool("elicitation")) == 2
    ratings = pd.read_csv(tmp_path / "out/ratings.csv")
    assert list(ratings.itertuples(index=False, name=None)) == RATED[1:]
    assert read_ratings(tmp_path / "out/ratings.csv", catalogue.ids).notes == ()
    users = tmp_path / "out/users.csv"
    expected = None if layout == "32m" else "user,group\n1,female\n2,male\n3,female\n"
    assert (users.read_text() if users.exists() else None) == expected


def test_a_large_file_without_a_header_is_read_in_blocks(
    shipped, run, tmp_path, monkeypatch, progress
):
    monkeypatch.setattr(long_table, "BLOCK_BYTES", 70)
    assert run(shipped("1m", zipped=True)).err == ""
    assert progress["Reading ratings.dat"] == 3
    assert pd.read_csv(tmp_path / "out/ratings.csv").to_numpy().tolist() == [*map(list, RATED[1:])]


def test_a_film_listed_twice_is_shown_once(shipped, run):
    films = lines([(1, *FILMS[1][1:]), *FILMS[1:]], "::")
    said = run(shipped("1m", changes={"movies.dat": films}), top=10).out
    assert "Left out 1 film(s), such as 1," in said and "only 3 rated films" in said


def test_genders_of_an_earlier_import_do_not_stay(shipped, run, tmp_path):
    assert run(shipped("1m")).status == run(shipped("32m")).status == 0
    assert not (tmp_path / "out/users.csv").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ratings.dat": lines(RATINGS, "::") + b"3::1"}, "row 9: `rating` is empty"),
        ({"ratings.dat": lines([(1, 2, 50, 0)], "::")}, "row 1: MovieLens's ratings run from"),
        ({"ratings.dat": b""}, "ratings.dat: This file has no rows"),
        ({"movies.dat": lines(FILMS[:2], "::")}, "row 5: The item `3` is unknown"),
        ({"users.dat": b"1::F::25::0::00000\n"}, "The user 2 is missing"),
        (LAYOUTS["100k"], "several data sets"),
    ],
)
def test_damaged_files_are_named_and_nothing_is_written(shipped, run, tmp_path, changes, message):
    assert message in run(shipped("1m", changes=changes)).err
    assert not (tmp_path / "out").exists()


def test_a_cut_off_zip_and_a_wrong_path_get_one_message(shipped, run, tmp_path):
    path = shipped("32m", zipped=True)
    path.write_bytes(path.read_bytes()[:-100])
    assert "may be cut off: download it again" in run(path).err
    assert "Name the folder" in run(tmp_path / "ml-32m/ratings.csv").err
    (tmp_path / "ml-32m/movies.csv").unlink()
    assert "There is only ratings.csv" in run(tmp_path / "ml-32m").err


def test_the_download_is_not_overwritten(shipped, recstudy):
    folder = shipped("32m")
    assert "would replace it" in recstudy("import", "movielens", folder, "--out", folder).err
    assert (folder / "ratings.csv").read_bytes() == LAYOUTS["32m"]["ratings.csv"]


def test_the_real_small_set_matches_pandas(shared_data, run, tmp_path):
    assert run(shared_data / "movielens_small", top=200).status == 0
    raw = pd.read_csv(shared_data / "movielens_small/ratings.csv")
    kept = pd.read_csv(tmp_path / "out/items.csv")["item"]
    counts = raw["movieId"].value_counts()
    assert counts[kept].tolist() == counts.head(200).tolist()
    expected = raw[raw["movieId"].isin(kept)].iloc[:, :3].to_numpy().tolist()
    assert pd.read_csv(tmp_path / "out/ratings.csv").to_numpy().tolist() == expected
