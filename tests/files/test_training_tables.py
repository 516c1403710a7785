import pytest

from recommender_core.errors import InputError
from recommender_core.files.catalogue import MAX_ITEMS, read_catalogue, write_catalogue
from recommender_core.tools.training.reading import read_choice_data, read_rating_data

ITEMS = ["a", "b", "007"]
CHOICES = (
    "user,choice_set,item,chosen\nu,1,a,0\nv,1,b,0\nu,1,b,1\nv,1,a,0\nv,1,007,1\nw,x,a,1\nw,x,b,0\n"
)
USERS = "user,group\nv, Rural\nu,urban\nw,URBAN \nabsent,other\n"


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return written


def test_rows_in_any_order_become_sets_and_labels_ignore_case(write):
    data = read_choice_data(write("c.csv", CHOICES), ITEMS, write("u.csv", USERS))
    assert data.choices.users == ("u", "v", "w")
    assert data.choices.options.tolist() == [[0, 1, -1], [1, 0, 2], [0, 1, -1]]
    assert data.choices.chosen.tolist() == [1, 2, 0]
    assert (data.groups.labels, data.groups.sign.tolist()) == (("rural", "urban"), [-1, 1, -1])


def test_a_third_group_gets_no_term_once_two_are_named(write):
    files = write("c.csv", CHOICES), ITEMS, write("u.csv", USERS.replace("URBAN", "mixed"))
    with pytest.raises(InputError, match="There are 3 groups"):
        read_choice_data(*files)
    data = read_choice_data(*files, labels=("urban", "rural"))
    assert data.groups.sign.tolist() == [1, -1, 0]
    assert "1 user(s) in neither group" in data.notes[0]


@pytest.mark.parametrize(
    ("choices", "users", "message"),
    [
        (
            CHOICES.replace("u,1,b,1", "u,1,b,0"),
            USERS,
            r"c.csv, row 2: Set 1 of user u has no chosen",
        ),
        (CHOICES.replace("v,1,a,0", "v,1,a,1"), USERS, r"row 3: Set 1 of user v has more than one"),
        (CHOICES + "w,y,a,1\n", USERS, r"row 9: Set y of user w has only one option"),
        (CHOICES + "w,x,b,0\n", USERS, r"row 9: Set x of user w shows item b twice.*row 8"),
        (CHOICES.replace("007", "7"), USERS, r"row 6: The item `7` is unknown. Is it `007`\?"),
        (
            CHOICES,
            USERS.replace("u,urban\n", ""),
            r"u.csv.*`u` is in the training data but has no group",
        ),
        (CHOICES, USERS.replace("u,urban", "u,"), r"u.csv, row 3: `group` is empty"),
        (CHOICES, USERS.replace("Rural", "urban"), r"needs users of two groups.*only: urban"),
        (CHOICES, USERS + "u,rural\n", r"row 6: The user u has two rows"),
    ],
)
def test_bad_training_data_is_named_by_file_and_row(write, choices, users, message):
    with pytest.raises(InputError, match=message):
        read_choice_data(write("c.csv", choices), ITEMS, write("u.csv", users))


def test_an_empty_rating_is_none_and_a_second_one_is_refused(write):
    text = "user;item;rating\nu;a;3,5\nu;b;\n"
    assert read_rating_data(write("r.csv", text), ITEMS).value.tolist() == [3.5]
    with pytest.raises(InputError, match="row 4: The user u rates item a twice"):
        read_rating_data(write("r.csv", text + "u;a;1\n"), ITEMS)


def test_a_catalogue_survives_being_written_and_falls_back_to_its_title(write, tmp_path):
    text = "Item,Text,Title DE,description,category\n1,=SUM(A1),Summe,-5 °C,Maths\n2,Two,,,maths \n"
    catalogue = read_catalogue(write("i.csv", text))
    assert [catalogue.title(item, "de") for item in "12"] == ["Summe", "Two"]
    assert {item.pool for item in catalogue.items} == {"elicitation", "recommendation"}
    write_catalogue(catalogue, tmp_path / "again.csv")
    assert ",=" not in (tmp_path / "again.csv").read_text("utf-8")
    assert read_catalogue(tmp_path / "again.csv").items == catalogue.items


def test_a_catalogue_past_the_limit_is_refused(write):
    with pytest.raises(InputError, match="from 1 to 20,000 items"):
        read_catalogue(write("i.csv", "item,title\n" + "x,y\n" * (MAX_ITEMS + 1)))
