from urllib.parse import parse_qsl

import pytest

from recommender_core.experiment.plan.panel import SERVICES, ids_in
from recommender_core.experiment.plan.participant_ids import clean_id, link_parameters


@pytest.mark.parametrize(
    "query",
    [
        "PROLIFIC_PID=5f3&STUDY_ID=s",
        "participant_label=5f3?PROLIFIC_PID=5f3&STUDY_ID=s",
        "participant_label={{%25PROLIFIC_PID%25}}?PROLIFIC_PID=5f3&STUDY_ID=s",
        "PROLIFIC_PID=5f3&STUDY_ID=s?PROLIFIC_PID=5f3&STUDY_ID=s",
        "from=mail?prolific_pid=5f3?study_id=s",
        "?PROLIFIC_PID=5f3&amp;STUDY_ID=s?",
        "PROLIFIC_PID=5f3%26STUDY_ID%3Ds",
    ],
)
def test_parameters_that_were_glued_together_come_apart(query):
    found = link_parameters(parse_qsl(query, separator="&"))
    assert (found["PROLIFIC_PID"], found["STUDY_ID"]) == ("5f3", "s")


def test_an_id_ends_where_the_next_parameter_begins():
    assert clean_id("5f3?PROLIFIC_PID=5f3") == "5f3"
    assert clean_id("?PROLIFIC_PID=5f3") is None
    assert [clean_id(text) for text in ("R&D 7", "who?me", "a=b")] == ["R&D 7", "who?me", "a=b"]


@pytest.mark.parametrize(
    "placeholder",
    [
        *("[RID]", "[%RID%]", "[#token#]", "[[uid]]", "{{%PROLIFIC_PID%}}", "${e://Field/rid}"),
        *("%SURVEY_CODE%", "<ID>", "<respondent id>", "<<psid>>", "##tic##", "#ticket#", "(code)"),
        *("$ticket$", "$ticket", "@ticket@", "*|UNIQID|*", "__ticket__", "!ticket!", "«Nummer»"),
        *("XXX", "xxxxxxxx", "XXXX-XXXX", "???", "...", "-", "null", "undefined", "None", "NaN"),
        *("RID", "id", ":id", "PROLIFIC_PID", "participantId", "YOUR_ID_HERE", "insert-user-id"),
    ],
)
def test_an_unfilled_placeholder_is_no_id(placeholder):
    assert clean_id(placeholder) is None


@pytest.mark.parametrize(
    "real",
    [
        *("5f3abc0e9d1c2b3a4f5e6d7c", "0", "4711", "6F9619FF-8B86-D011-B42D-00C04FC964FF", "X"),
        *("-AbC9", "_aB3x_", "+q/Zx9==", "desk_3", "id7", "David", "a@b.org", "xxx1", "Zoë", "王"),
    ],
)
def test_a_real_id_is_kept(real):
    assert clean_id(real) == real


def test_the_parameters_own_name_is_no_id_and_a_filled_value_wins():
    def id_in(query):
        found = link_parameters(parse_qsl(query))
        return ids_in(found, "ticket", SERVICES["other"])["prolific_pid"]

    assert id_in("ticket=TICKET") is None
    for query in ("ticket=7&ticket=[T]", "ticket=[T]&ticket=7", "ticket=[T]&participant_label=7"):
        assert id_in(query) == "7"
