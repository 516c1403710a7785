"""Ratings and interactions as public data sets have them, and the lists of people to leave out."""

import pandas as pd
import pytest

from recommender_core.cli.options import ids_in
from recommender_core.errors import InputError
from recommender_core.files.tables import long_table
from recommender_core.files.training_data.groups import groups_from, read_users
from recommender_core.files.training_data.interactions import read_interactions
from recommender_core.files.training_data.ratings import read_ratings

ITEMS = ["10", "20", "007"]
ROWS = "1,10,0.5,100\n1,20,4.5,101\n2,10,5,102\n2,99,3,103\n3,98,1,104\n"
HEADER = "userId,movieId,rating,timestamp\n"


@pytest.fixture
def write(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return tmp_path / "t.csv"

    return written


def entries(data):
    values = data.value if hasattr(data, "value") else data.count
    found = zip(data.user, data.item, values.tolist(), strict=True)
    return [(data.users[user], data.items[item], value) for user, item, value in found]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        "User-ID,Item ID,Stars,Date\n" + ROWS,
        ("user_id:token,item_id:token,rating:float,timestamp:float\n" + ROWS).replace(",", "\t"),
    ],
)
def test_other_names_half_stars_and_unknown_items(write, text):
    ratings = read_ratings(write(text), ITEMS)
    assert entries(ratings) == [("1", "10", 0.5), ("1", "20", 4.5), ("2", "10", 5)]
    assert ratings.users == ("1", "2")
    assert ratings.notes[0].startswith("Left out 2 of 5 rows, about 2 item(s)")


@pytest.mark.parametrize("read", [read_ratings, read_interactions])
def test_a_file_wholly_outside_the_catalogue_is_refused(write, read):
    with pytest.raises(InputError, match=r"No row is about an item .* Is `7` `007`\?"):
        read(write("user,item,rating\n1,7,3\n1,8,3\n"), ITEMS)


def test_only_ratings_beyond_the_scale_are_mapped_onto_it(write):
    ratings = read_ratings(write("user,item,rating\n1,10,0\n1,20,10\n2,10,2.5\n"), ITEMS)
    assert ratings.on_scale((0, 100)).value.tolist() == [0, 10, 2.5]
    assert ratings.on_scale((1, 5)).value.tolist() == [1, 5, 2]
    assert "from 0 to 10" in ratings.on_scale((1, 5)).notes[0]


@pytest.mark.parametrize(("late", "early"), [("1000", "999"), ("2020-10-01", "2020-09-30 23:59")])
def test_the_latest_of_two_ratings_counts(write, late, early):
    rows = f"1,10,2,{late}\n1,10,5,{early}\n1,20,3,{late}\n1,20,3,{late}\n"
    ratings = read_ratings(write(HEADER + rows), ITEMS)
    assert entries(ratings) == [("1", "10", 2), ("1", "20", 3)]
    assert "Left out 2 rating(s)" in ratings.notes[0]


@pytest.mark.parametrize("times", [("5", "5"), ("01/02/2020", "02/01/2020")])
def test_two_ratings_in_no_clear_order_are_refused(write, times):
    with pytest.raises(InputError, match="row 3: The user 1 rates item 10 twice"):
        read_ratings(write(HEADER + "1,10,2,{}\n1,10,5,{}\n".format(*times)), ITEMS)


def test_interactions_are_summed_by_user_and_item(write):
    clicks = read_interactions(write("user_id,item_id,time\nb,20,1\na,10,2\nb,20,3\n"), ITEMS)
    assert entries(clicks) == [("b", "20", 2), ("a", "10", 1)]
    sales = "CustomerID,ProductID,Quantity\na,10,2\na,20,-1\nb,10,1\na,10,3\nc,20,0\n"
    bought = read_interactions(write(sales), ITEMS)
    assert entries(bought) == [("a", "10", 5), ("b", "10", 1)]
    assert bought.notes == ("Left out 2 row(s) whose count is 0 or less.",)


def test_a_count_that_may_mean_thousands_is_refused(write):
    with pytest.raises(InputError, match=r"row 3: `count` is 1\.200, which may mean thousands"):
        read_interactions(write("user;item;plays\na;10;3\na;20;1.200\n"), ITEMS)


def test_initials_stand_for_a_studys_female_and_male(write):
    users = read_users(write("user_id:token\tgender:token\n1\tM\n2\tF\n"))
    assert groups_from(users, ["2", "1"], ("female", "male")).sign.tolist() == [1, -1]


@pytest.mark.parametrize("read", [read_ratings, read_interactions])
def test_people_are_left_out_and_strangers_reported(write, read):
    data = read(write("user,item,rating\nAnn,10,3\nbob,10,4\n"), ITEMS, {"ann", "cy"})
    assert data.users == ("bob",)
    assert data.notes[1] == "1 of the IDs to leave out match nobody: cy"


@pytest.mark.parametrize(
    "text",
    [
        "a\nb\n\nc\n",
        "a,b,c",
        '"a"; "b"\r\n"c"\r\n',
        "a,withdrew\nb,withdrew\nc,withdrew\n",
        "id,withdrew\na,yes\nb,yes\nc,yes\n",
        "Withdrawals\n\nNote;Participant ID\nby mail;a\n;b\nlate;c\n",
    ],
)
def test_a_list_of_ids_however_it_is_typed(write, text):
    assert ids_in([write(text)]) == {"a", "b", "c"}


def test_a_list_of_ids_may_be_empty_or_a_workbook(write, tmp_path):
    pd.DataFrame(["a", "b"]).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    assert ids_in([write(""), tmp_path / "t.xlsx"]) == {"a", "b"}


def test_a_list_that_also_names_those_who_stay_is_refused(write):
    with pytest.raises(InputError, match="row 3: `withdrew` is no"):
        ids_in([write("id,withdrew\na,yes\nb,no\n")])


def test_prolifics_list_of_all_submissions_is_refused_but_its_revoked_rows_are_taken(write):
    revoked = "Submission id,Participant id,Status,Age\n1,a,RETURNED,30\n"
    revoked += "2,b,APPROVED,CONSENT_REVOKED\n"
    assert ids_in([write(revoked)]) == {"a", "b"}
    with pytest.raises(InputError, match=r"row 4: .*payments EXPORT --prolific"):
        ids_in([write(revoked + "3,c,AWAITING REVIEW,41\n")])


MANY = "".join(f"u{n // 2},{10 + 10 * (n % 2)},{1 + n % 5},{n}\n" for n in range(60))
LONG = {
    "clean": HEADER + MANY + ROWS,
    "no last line break": HEADER + MANY.rstrip(),
    "a title, semicolons and CRLF": ("All\n\n" + HEADER + MANY)
    .replace(",", ";")
    .replace("\n", "\r\n"),
    "CR": (HEADER + MANY).replace("\n", "\r"),
    "empty rows and spaces": HEADER + MANY.replace("\n", " \n\n,,,\n"),
    "quoted line breaks": HEADER
    + MANY.replace("u", '"\nü\n').replace(",10,", '",10,').replace(",20,", '",20,'),
    "rated again": HEADER + MANY + "u0,10,2,999\n",
    "rated twice at once": HEADER + MANY + "u0,10,2,0\n",
    "a word": HEADER + MANY + "x,10,good,1\n" + ROWS,
    "no user": HEADER + MANY + ",10,3,1\n",
    "a decimal comma": HEADER + MANY + "x,10,3,5,1\n" + ROWS,
    "two cells too many": HEADER + MANY + "x,10,3,1,,1\n" + MANY,
    "an open quotation mark": HEADER + MANY + '"x,10,3,1\n' + MANY,
    "no header": MANY,
}


def outcome(path):
    try:
        ratings = read_ratings(path, ITEMS)
    except InputError as error:
        return str(error)
    return entries(ratings), ratings.users, ratings.notes


@pytest.mark.parametrize("text", LONG.values(), ids=LONG)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "windows-1252"])
def test_blocks_give_the_results_and_messages_of_one_piece(
    write, monkeypatch, progress, text, encoding
):
    path = write(text, encoding)
    whole = outcome(path)
    monkeypatch.setattr(long_table, "BLOCK_BYTES", 250)
    assert outcome(path) == whole
    assert isinstance(whole, str) or progress["Reading t.csv"] > 1


def test_a_long_table_past_its_limits_is_refused(write, monkeypatch):
    monkeypatch.setattr(long_table, "BLOCK_BYTES", 250)
    monkeypatch.setattr(long_table, "MAX_ROWS", 50)
    assert "The limit is 50 rows" in outcome(write(HEADER + MANY))
    monkeypatch.setattr(long_table, "MAX_BYTES", 500)
    assert "The limit is 500 bytes" in outcome(write(HEADER + MANY))
