"""The room's link, and the ways back to Prolific."""

import pytest
import requests

from tests.support.visitor import Visitor

CODES = [f"PLACEHOLDER_{number}" for number in range(1, 5)]


def test_a_room_without_a_session_says_so(server):
    assert "not open" in Visitor(server.room_link("jokes", "early")).text


def test_the_three_ids_are_stored_and_the_same_id_resumes_from_any_device(server):
    session = server.open_session("courses", 2)
    first = Visitor(server.room_link("courses", "5f3Abc")).go_to("Ranking")
    second = Visitor(server.room_link("courses", " 5F3ABC "))
    assert (second.url, second.html) == (first.url, first.html)
    (row,) = server.table("participants", session)
    ids = row["prolific_pid"], row["prolific_study_id"], row["prolific_session_id"]
    assert ids == ("5f3Abc", "s1", "x1")
    assert row["arrived_at"] < row["consented_at"]


@pytest.mark.parametrize(
    "query",
    [
        "",
        "PROLIFIC_PID=",
        "PROLIFIC_PID={{%PROLIFIC_PID%}}",
        "PROLIFIC_PID=a%00",
        "PROLIFIC_PID=" + "x" * 101,
    ],
)
def test_a_link_without_a_usable_id_takes_no_slot(server, query):
    session = server.open_session("courses", 1)
    assert "valid participant ID" in Visitor(f"{server.url}/room/courses?{query}").text
    assert Visitor(server.room_link("courses", session)).page == "Welcome"
    assert "All places" in Visitor(server.room_link("courses", "late")).text


def test_only_a_real_earlier_session_of_the_same_study_turns_someone_away(server):
    server.open_session("courses", 1, test_run=True)
    Visitor(server.room_link("courses", "again")).finish()
    server.open_session("courses", 1)
    Visitor(server.room_link("courses", "again")).finish()
    session = server.open_session("courses", 1)
    assert "already taken part" in Visitor(server.room_link("courses", "AGAIN")).text
    assert server.table("participants", session) == []
    server.open_session("jokes", 1)
    assert Visitor(server.room_link("jokes", "again")).page == "Welcome"


def test_a_classroom_runs_without_prolific(server):
    server.open_session("courses", 3, prolific=False)
    link = f"{server.url}/room/courses"
    first, second = Visitor(link).go_to("Choices"), Visitor(link)
    assert first.code != second.code
    first.open(link)
    assert first.page == "Choices"
    assert "prolific.com" not in first.finish().html
    first.open(link)
    assert first.page == "Welcome"
    for _ in range(2):
        server.open_session("courses", 1, prolific=False)
        assert Visitor(f"{link}?participant_label=desk_3").submit().page == "AboutYou"


def test_a_replaced_session_still_lets_its_people_finish_but_no_one_twice(server):
    server.open_session("courses", 2)
    link = server.room_link("courses", "midway")
    midway, old_tab = Visitor(link).go_to("Choices"), Visitor(server.room_link("courses", "twice"))
    server.open_session("courses", 1)

    back = Visitor(link)
    assert "return your submission" not in back.text
    back.open(server.url + back.soup.a["href"])
    assert (back.url, back.finish().page) == (midway.url, "End")
    in_another_submission = Visitor(link.replace("x1", "x2"))
    assert "already taken part" in in_another_submission.text and not in_another_submission.soup.a

    Visitor(server.room_link("courses", "twice")).finish()
    assert "already taken part" in old_tab.submit().text


def fail_practice(person):
    person.go_to("Practice")
    for _ in range(2):
        right = person.answers()["choice_1"]
        person.submit(choice_1=next(o for o in person.options()["choice_1"] if o != right))


def fail_attention(person):
    while person.page != "End":
        person.submit(**{field: "1" for field in person.options() if person.page == "Questions"})


@pytest.mark.parametrize(
    ("leave", "code", "status"),
    [
        (fail_attention, "PLACEHOLDER_1", "completed"),
        (lambda person: person.submit(consent="no"), "PLACEHOLDER_2", "no_consent"),
        (fail_practice, "PLACEHOLDER_3", "failed_comprehension"),
        (lambda p: p.submit().submit(q2="17").submit(q2="17"), "PLACEHOLDER_4", "screened_out"),
    ],
)
def test_each_exit_shows_its_own_code_and_none_comes_earlier(server, leave, code, status):
    session = server.open_session("courses", 1)
    person = Visitor(server.room_link("courses", session))
    skipping_ahead = requests.get(f"{server.url}/p/{person.code}/end/End/11")
    leave(person)
    earlier = skipping_ahead.text + "".join(html for _, html in person.seen[:-1])
    assert not any(other in earlier for other in CODES)
    assert [other for other in CODES if other in person.html] == [code]
    assert person.soup.select_one(".code").get_text() == code
    assert person.soup.a["href"] == f"https://app.prolific.com/submissions/complete?cc={code}"
    (row,) = server.table("participants", session)
    assert (row["status"], row["attention_failed"]) == (status, str(int(status == "completed")))
    assert (row["cell"] != "") == (status in ("completed", "failed_comprehension"))
