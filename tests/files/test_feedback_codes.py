"""Ratings that stand for "not rated", and rows of a click log that are no clicks."""

import pytest

from recommender_core.errors import InputError
from recommender_core.files.tables import long_table
from recommender_core.files.training_data.interactions import read_interactions
from recommender_core.models.rating.model import RatingModel
from recommender_core.tools.training.reading import read_rating_data
from tests.support.plans import IDS, study_with

FIVE, TEN = [1, 2, 3, 4, 5], [*range(1, 11)]


def ratings_file(folder, values):
    rows = (f"u{n // 40},{IDS[n % 40]},{value}\n" for n, value in enumerate(values))
    (folder / "r.csv").write_text("user,item,rating\n" + "".join(rows))
    return folder / "r.csv"


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        (TEN, [-1]),
        (TEN, [0] * 4),
        (TEN, [-99, 99]),
        (FIVE, [0]),
        (FIVE, [9]),
        (FIVE, [98, 99]),
        (FIVE, [-9, -8]),
        (FIVE, [-1, 0]),
        ([0.5, 1, 2.5, 4, 5], [0]),
        ([0, *TEN], [-1]),
        ([*range(0, 101, 5)], [-1]),
        ([*range(0, 101, 5)], [999]),
        ([*range(-3, 4)], [-9]),
        ([-10, -2.5, 0.3, 7, 10], [99]),
        (FIVE, [255]),
    ],
)
def test_a_code_for_not_rated_is_refused_with_its_row_and_the_cure(tmp_path, scale, codes):
    path = ratings_file(tmp_path, (scale + codes) * 10)
    cure = f"--scale {scale[0]} {scale[-1]}"
    with pytest.raises(InputError, match=rf"row {len(scale) + 2}: .*not rated.*{cure}\b"):
        read_rating_data(path, IDS)


@pytest.mark.parametrize(
    "scale",
    [
        [0, 1],
        [-1, 1],
        [-1, 0, 1],
        [-2, -1, 1, 2],
        [*range(-3, 4)],
        [*range(5)],
        [*range(1, 10)],
        [0, *TEN],
        [1, 6, 7, 8, 9, 10],
        [0] * 9 + [*range(1, 100)],
        [20, 40, 60, 80, 100],
        [1, 3, 5, 7, 9],
        [2, 4, 6, 8],
    ],
)
def test_a_real_scale_is_read_whole(tmp_path, scale):
    assert read_rating_data(ratings_file(tmp_path, scale * 10), IDS).value.tolist() == scale * 10


def test_a_zero_that_is_trained_on_is_mentioned_unless_the_study_has_that_scale(tmp_path):
    (note,) = read_rating_data(ratings_file(tmp_path, [0, *TEN] * 10), IDS).notes
    assert "10 rating(s) of 0 count as the worst" in note and "--scale 1 10" in note
    assert not read_rating_data(ratings_file(tmp_path, [0, *FIVE] * 10), IDS, scale=(0, 5)).notes


def test_words_for_a_missing_rating_count_as_none(tmp_path):
    ratings = read_rating_data(ratings_file(tmp_path, [3, "NA", "n/a", "NaN", "NULL", 4]), IDS)
    assert ratings.value.tolist() == [3, 4]
    assert "Left out 4 row(s)" in ratings.notes[0]


def test_with_the_scale_given_codes_are_left_out_and_the_scale_is_mapped(
    tmp_path, monkeypatch, recstudy
):
    monkeypatch.chdir(tmp_path)
    folder = study_with({"near": {"type": "item_knn"}}, elicitation=[{"type": "ratings"}])
    path = ratings_file(tmp_path, [10, 4, 7, -1] * 10 + [-1, 4, 7, 7] * 10)
    assert recstudy("train", "mine", "--ratings", path).status
    assert not (folder / "model.npz").exists()
    assert "Left out 20 " in recstudy("train", "mine", "--ratings", path, "--scale", 1, 10).out
    means = RatingModel.load(folder / "model.npz").means
    assert means[:4] == pytest.approx([5, 1 + 4 * 3 / 9, 1 + 4 * 6 / 9, 1 + 4 * 6 / 9])
    assert "lowest" in recstudy("train", "mine", "--ratings", path, "--scale", 10, 1).err


def clicks_in(folder, column, yes="1", no="0"):
    rows = [f"u{u},i{i},{yes if (u + i) % 3 == 0 else no}\n" for u in range(9) for i in range(9)]
    (folder / "c.csv").write_text(f"user,item,{column}\n" + "".join(rows))
    return read_interactions(folder / "c.csv", IDS)


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("label", "1", "0"),
        ("label:float", "1.0", "0.0"),
        ("Clicked", "TRUE", "FALSE"),
        ("is_click", "1", ""),
        ("target", "1", "-1"),
        ("rating", "1", "0"),
        ("label", "1", "NA"),
        ("clicked", "t", "f"),
        ("label", "positive", "negative"),
        ("feedback", "Like", "Dislike"),
        ("label", "purchase", "impression"),
    ],
)
@pytest.mark.parametrize("block_bytes", [250, long_table.BLOCK_BYTES])
def test_only_the_ones_of_a_label_are_clicks(tmp_path, monkeypatch, column, yes, no, block_bytes):
    monkeypatch.setattr(long_table, "BLOCK_BYTES", block_bytes)
    clicks = clicks_in(tmp_path, column, yes, no)
    assert len(clicks.user) == 27
    assert all(
        (int(clicks.users[u][1:]) + i) % 3 == 0
        for u, i in zip(clicks.user, clicks.item, strict=True)
    )
    assert "Left out 54 row(s)" in clicks.notes[0] and column.lower()[:5] in clicks.notes[0]


@pytest.mark.parametrize(
    ("columns", "yes", "no", "named"),
    [
        ("gekauft", "ja", "nein", "`gekauft`"),
        ("click,like", "1,1", "0,0", "`click` and `like`"),
        ("event", "click", "impression", "`event`"),
    ],
)
def test_a_yes_or_no_of_unknown_meaning_is_named(tmp_path, columns, yes, no, named):
    with pytest.raises(InputError, match=f"{named}.*`label`"):
        clicks_in(tmp_path, columns, yes, no)


def test_columns_that_are_no_verdict_on_a_row_leave_all_rows_in(tmp_path):
    assert len(clicks_in(tmp_path, "label", "EMI", "Sony").user) == 81
    assert len(clicks_in(tmp_path, "label,is_mobile", "1,1", "1,0").user) == 81
    assert len(clicks_in(tmp_path, "event", "purchase", "view").user) == 81
    assert len(clicks_in(tmp_path, "rating", "1", "5").user) == 81
    assert len(clicks_in(tmp_path, "rating", "NA", "NA").user) == 81
    rows = [f"u{u},i{i},{u % 2},{i % 2},1\n" for u in range(9) for i in range(9)]
    (tmp_path / "c.csv").write_text("user,item,is_member,is_new,valid\n" + "".join(rows))
    assert len(read_interactions(tmp_path / "c.csv", IDS).user) == 81


@pytest.mark.parametrize("other", ["2", "maybe", "0.5"])
def test_one_other_cell_does_not_turn_a_labels_zeros_into_clicks(tmp_path, other):
    (tmp_path / "c.csv").write_text(f"user,item,clicked\nu,i1,1\nu,i2,0\nu,i3,{other}\n")
    with pytest.raises(InputError, match=f"row 4: `clicked` .*{other}"):
        read_interactions(tmp_path / "c.csv", IDS)
