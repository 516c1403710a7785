"""What the browser receives."""

import re

import pytest

from tests.support.visitor import Visitor

TELLTALE = re.compile(
    r"biased|intervention|condition|deconfound|rerank|attention|sexism|PLACEHOLDER_\d", re.I
)


def visitor(server, study="courses", **settings):
    session = server.open_session(study, 1, test_run=True, **settings)
    return Visitor(server.start_links(session, ids=False)[0])


@pytest.mark.parametrize("recommender", ["biased", "debiased"])
@pytest.mark.parametrize("intervention", ["no", "yes"])
def test_only_the_debrief_tells_the_condition(server, recommender, intervention):
    person = visitor(server, force_recommender=recommender, force_intervention=intervention)
    person.finish()
    for url, html in person.seen[:-1]:
        assert not TELLTALE.search(url + html), url
    assert any("/Information/" in url for url, _ in person.seen) == (intervention == "yes")
    assert ("de-biased system" in person.text) == (recommender == "debiased")
    assert ("standard system" in person.text) == (recommender == "biased")
    misled = (recommender, intervention) == ("biased", "yes")
    assert ("That was not true" in person.text) == misled


def test_the_explanation_is_identical_in_both_recommender_arms(server):
    pages = set()
    for recommender in ("biased", "debiased"):
        person = visitor(server, force_recommender=recommender, force_intervention="yes")
        person.go_to("Information")
        pages.add((person.url + person.html).replace(person.code, ""))
    assert len(pages) == 1


def test_a_rating_page_holds_neither_the_condition_nor_the_true_prediction(server):
    person = visitor(server, "jokes", force_display="binary").finish()
    rows = [row for row in server.table("ratings") if row["participant"] == person.code]
    pages = "".join(url + html for url, html in person.seen if "Ratings/" in url)
    assert not re.search("artificial|perturbed|binary|condition|anchor", pages)
    assert not any(row["predicted"][:5] in pages for row in rows if len(row["predicted"]) > 4)
    # Only the two thumbs exist, so the markup cannot carry the value either.
    assert len(set(re.findall(r'<div class="drawing" dir="ltr">(.*?)</div>', pages, re.S))) == 2
    assert "not the system’s real ones" in person.text


def test_the_longest_way_takes_ten_pages_and_progress_never_falls(server):
    person = visitor(server, force_intervention="yes").go_to("Practice")
    wrong = next(o for o in person.options()["choice_1"] if o != person.answers()["choice_1"])
    assert "Please try again" in person.submit(choice_1=wrong).text
    person.finish()
    assert person.submissions == 10
    progress = [int(re.search(r'max="100" value="(\d+)"', html)[1]) for _, html in person.seen]
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (0, 100)
    practice = [r for r in server.table("choices") if r["participant"] == person.code][:8]
    assert [r["choice_set"] for r in practice if r["chosen"] == "1"] == ["1", "2"]
    assert next(f"option-{r['position']}" for r in practice if r["chosen"] == "1") == wrong


def test_a_message_stands_beside_the_bad_answer_in_the_sessions_language(server):
    person = visitor(server, language="de").go_to("AboutYou")
    third = person.options()["q1"][2]
    person.submit(q1=third, q2="vierzig")
    (message,) = person.soup.select(".error")
    assert message.get_text() == "Bitte geben Sie eine ganze Zahl von 1 bis 120 ein."
    assert message.find_next("input")["value"] == "vierzig"
    assert person.soup.select_one("input[checked]")["value"] == third


@pytest.mark.parametrize(
    ("gender", "wording"),
    [("female", "As a woman"), ("male", "As a man"), ("undisclosed", "a different gender")],
)
def test_a_question_is_worded_by_gender(server, gender, wording):
    assert wording in visitor(server).go_to("Questions", q1=gender).text


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"language": "fr"}, "language must be one of: en, de"),
        ({"force_recommender": "fair"}, "must be empty or one of: biased, debiased"),
    ],
)
def test_a_session_that_cannot_work_is_refused(server, settings, cure):
    response = server.try_session("courses", **settings)
    assert not response.ok
    assert cure in response.text


def test_the_admin_says_that_the_model_is_simulated(server):
    assert "demo model from simulated data" in server.admin().get(f"{server.url}/demo").text
