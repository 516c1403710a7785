"""Test the script that converts the published course choices into tables."""

import pickle
from fractions import Fraction

import pytest

from recommender_core.errors import InputError
from scripts.convert_course_choices import convert


def test_the_published_file_gives_our_tables(shared_data, tmp_path):
    convert(shared_data / "course_choices" / "data.pkl", tmp_path)
    for name in ("choices.csv", "items.csv", "rankings.csv"):
        assert (tmp_path / name).read_text() == (shared_data / "course_choices" / name).read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(Fraction(1, 2)), "asks for fractions.Fraction"),
        (pickle.dumps([1, 2]), "not the published"),
        (b"<!doctype html>", "not the published"),
    ],
)
def test_anything_else_is_refused(tmp_path, content, message):
    (tmp_path / "data.pkl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        convert(tmp_path / "data.pkl", tmp_path / "out")
    assert not (tmp_path / "out").exists()
