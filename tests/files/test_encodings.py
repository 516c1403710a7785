"""Test that training data in any encoding are read rightly, refused, or warned of."""

import pytest

from recommender_core.errors import InputError
from recommender_core.files.training_data.interactions import read_interactions
from recommender_core.files.training_data.leaving_out import read_ids
from recommender_core.files.training_data.ratings import read_ratings
from recommender_core.files.training_data.vectors import read_vectors
from recommender_core.tools.training.reading import read_choice_data

GERMAN = ("Jürgen", "Käthe")
JAPANESE = ("山田", "鈴木")
ITEMS = ("a", "b")
CHOICES = "user,choice_set,item,chosen\n{0},1,a,1\n{0},1,b,0\n{1},1,a,0\n{1},1,b,1\n"


def mixed(text):
    """Return UTF-8 with Käthe's rows in Windows-1252, as when two files were joined."""
    return text.encode().replace("ä".encode(), "ä".encode("windows-1252"))


def users_of_ratings(path, save, names):
    ratings = read_ratings(save(path, "user,item,rating\n{0},a,4\n{1},b,2\n"), ITEMS)
    return ratings.users, ratings.notes


def users_of_interactions(path, save, names):
    log = read_interactions(save(path, "user,item\n{0},a\n{1},b\n"), ITEMS)
    return log.users, log.notes


def users_of_choices(path, save, names):
    data = read_choice_data(save(path, CHOICES), ITEMS)
    return data.choices.users, data.notes


def labels_of_groups(path, save, names):
    choices = path.with_name("choices.csv")
    choices.write_text(CHOICES.format("u", "v"))
    data = read_choice_data(choices, ITEMS, save(path, "user,group\nu,{0}\nv,{1}\n"))
    return tuple(label.title() for label in data.groups.labels), data.notes


def items_of_ratings(path, save, names):
    ratings = read_ratings(save(path, "user,item,rating\nu,{0},4\nv,{1},2\n"), names)
    return tuple(ratings.items[row] for row in ratings.item), ratings.notes


def items_of_vectors(path, save, names):
    vectors = read_vectors(save(path, "item,f1,f2\n{0},0.5,2\n{1},1.5,3\n"), names)
    assert vectors.vectors.tolist() == [[0.5, 2], [1.5, 3]]
    return names, vectors.notes


def people_left_out(path, save, names):
    ratings = path.with_name("ratings.csv")
    ratings.write_text("user,item,rating\nu,a,1\n{},a,4\n{},b,2\n".format(*names), "utf-8")
    kept = read_ratings(ratings, ITEMS, read_ids(save(path, "{0}\n{1}\n")))
    left_out = tuple(name for name in names if name not in kept.users)
    return left_out, [note for note in kept.notes if "on request" not in note]


READERS = [
    users_of_ratings,
    users_of_interactions,
    users_of_choices,
    labels_of_groups,
    items_of_ratings,
    items_of_vectors,
    people_left_out,
]


def read_with(reader, folder, names, encode):
    """Return the names as the reader finds them in a file that `encode` made, and its notes."""

    def save(path, text):
        path.write_bytes(encode(text.format(*names)))
        return path

    return reader(folder / "table.csv", save, names)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("names", "encoding"), [(GERMAN, "windows-1252"), (JAPANESE, "utf-16")])
def test_the_documented_encodings_are_read_rightly(tmp_path, reader, names, encoding):
    found, notes = read_with(reader, tmp_path, names, lambda text: text.encode(encoding))
    assert found == names and not notes


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("names", "encode"),
    [
        (GERMAN, mixed),
        (JAPANESE, lambda text: text.encode("shift-jis")),
        (("山田", "佐々木"), lambda text: text.encode("windows-1252", "replace")),
    ],
    ids=["mixed", "Shift-JIS", "question marks"],
)
def test_any_other_is_refused_or_warned_of(tmp_path, reader, names, encode):
    try:
        _, notes = read_with(reader, tmp_path, names, encode)
    except InputError as error:
        notes = [error.message]
    causes = ("wrong encoding", "of the catalogue", "in the catalogue", "no vector", "match nobody")
    assert any(cause in " ".join(notes) for cause in causes)
