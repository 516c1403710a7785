"""Sound, video, a quiz and a study's own page, on a real server."""

import psutil
import pytest
import requests

from recommender_core.files.project import create_project
from recommender_core.study import load_study
from tests.experiment.screens.examples import BY_QUALITY, OWN_PAGE, SAMPLES, study_with, with_media
from tests.support.browsing import KeyboardUser, TouchUser, is_accessible_and_blank
from tests.support.visitor import Visitor

STEPS = {
    "choosing": ['{ type = "choices", sets = 2, options = 2, listen = 0.3 }'],
    "listing": ['{ type = "list", length = 1, listen = 1 }'],
    "typing": ['{ type = "questions", ask = "person" }'],
    "own": [
        '{ type = "quiz", ask = "rules" }',
        '{ type = "page", template = "own", ask = ["person", "liking"], texts.heading = "Look" }',
    ],
}
SCRIPT = "<script>const form = 7; document.querySelector('.own h2').append(' ', form);</script>"
PADDING = 60_000_000


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    create_project(folder)
    files = with_media() | {"pages/own.html": OWN_PAGE + SCRIPT, "media/unused.mp3": "secret"}
    for name, steps in STEPS.items():
        study_with(folder / "studies" / name, steps, BY_QUALITY * (name == "listing"), files=files)
    with (folder / "studies/listing/media/pattern.mp4").open("ab") as video:
        video.write(PADDING.to_bytes(4, "big") + b"free" + bytes(PADDING - 8))
    return folder


def arrive(server, browser, study, kind):
    session = server.open_session(study, 1)
    return kind(browser, Visitor(server.room_link(study, session)).submit().url), session


def address_of(server, name):
    clip = load_study(server.project / "studies/listing").clips[name]
    return f"{server.url}/study-media/listing/{clip.public_name}"


def play(user, player, note="Played long enough"):
    user.tab_to(player)
    user.page.keyboard.press("Space")
    player.locator("xpath=..").get_by_text(note).wait_for()


def test_each_set_waits_for_its_own_listening_by_keyboard(server, browser):
    user, session = arrive(server, browser, "choosing", KeyboardUser)
    page, heard = user.page, []
    for number in (1, 2):
        user.answer_visible_questions()
        user.press_continue()
        assert f"Choice {number} of 2" in page.locator("legend:visible").inner_text()
        assert page.locator(".wanting:visible").count() == 2
        for player in page.locator(".player > [data-field]:visible").all():
            play(user, player)
        heard += [title.replace("Piece ", "i") for title in user.titles()]
        user.press_continue()
    page.wait_for_url("**/End/**")
    played = [row for row in server.table("events", session) if row["event"] == "played"]
    assert [row["item"] for row in played] == heard
    assert all(0.3 <= float(row["amount"]) <= 3.2 for row in played)
    assert (user.script_errors, user.hosts - {None}) == ([], {"127.0.0.1"})


def test_skipping_is_no_listening_and_a_reload_forgets_nothing(server, browser):
    user, session = arrive(server, browser, "listing", KeyboardUser)
    page, player = user.page, user.page.locator("audio")
    player.evaluate("audio => { audio.currentTime = 2.8; return audio.play(); }")
    page.wait_for_function("() => document.querySelector('audio').ended")
    assert page.locator(".player-note").inner_text() == "Still to play: 1 s"
    play(user, player)
    page.reload()
    user.send()
    measured = {row["measure"]: float(row["value"]) for row in server.table("measures", session)}
    assert measured["plays"] == 2
    assert 1 <= measured["seconds_played"] < 3.5


def test_a_file_that_does_not_load_says_what_to_do_and_is_tried_again(server, browser):
    user, _ = arrive(server, browser, "listing", KeyboardUser)
    user.page.route("**/study-media/**", lambda route: route.abort())
    user.page.reload()
    note = user.page.locator(".player-note.wanting")
    assert "check your internet connection" in note.inner_text()
    user.page.unroute("**/study-media/**")
    user.press(user.page.get_by_role("button", name="Try again"))
    user.page.get_by_text("Played long enough").wait_for()


def test_a_player_that_stalls_says_what_to_do(server, browser):
    user, _ = arrive(server, browser, "listing", TouchUser)
    user.page.route("**/study-media/**", lambda route: None)
    user.page.clock.install()
    user.page.reload()
    user.page.locator("audio").evaluate(
        "audio => new Promise(waits => { audio.onwaiting = waits; audio.play().catch(() => {}); })"
    )
    user.page.clock.run_for(5000)
    assert "check your internet connection" in user.page.locator(".player-note").inner_text()


def test_required_listening_says_what_to_do(server, browser):
    user, _ = arrive(server, browser, "listing", TouchUser)
    assert "play each recording for at least 1 s" in user.page.locator("form").inner_text()
    user.press_continue()
    assert "Please press play" in user.page.locator(".wanting").inner_text()
    user.page.locator("audio").evaluate("audio => { audio.muted = true; }")
    user.page.get_by_text("switch the sound on").wait_for()


def test_the_server_refuses_a_page_that_was_not_listened_to(server):
    visitor = Visitor(server.room_link("listing", server.open_session("listing", 1))).submit()
    assert "Please play each recording for at least 1 s" in visitor.submit().text
    assert visitor.submit(played_1="0:1000").page == "End"


def test_a_quiz_and_an_own_page_on_a_phone(server, browser):
    user, session = arrive(server, browser, "own", TouchUser)
    page = user.page
    for answer in ("Praise", "Two"):
        page.get_by_label(answer).tap()
    user.send()
    assert "not right: 1 of 2" in page.get_by_role("alert").inner_text()
    is_accessible_and_blank(user)
    for answer in ("My time", "Two"):
        page.get_by_label(answer).tap()
    user.send()

    assert page.locator(".own h2").inner_text() == "Look 7"
    page.wait_for_function("() => document.querySelector('video').videoWidth === 160")
    user.send()
    assert page.locator("#problems a").all_inner_texts()[:2] == ["Your age", "Your pet"]
    page.locator("#problems a").first.tap()
    page.keyboard.type("٤１")  # The browser's own number field would drop the first digit.
    page.get_by_label("Dog").tap()
    assert page.locator("#problems .count").inner_text() == "Left to check: 2"
    page.reload()
    assert page.get_by_label("Age").input_value() == "41"
    for field in ("q3", "q4"):
        page.locator(f"[name={field}]").first.tap()
    user.send()
    answers = {
        row["question"]: row["text"] or row["value"] for row in server.table("answers", session)
    }
    assert (float(answers["age"]), answers["pet"], answers["lists"]) == (41, "dog", "two")
    assert (user.name, user.script_errors, user.hosts - {None}) == ("End", [], {"127.0.0.1"})


def test_time_out_of_focus_and_the_length_of_a_paste_outlast_a_reload(server, browser):
    user, session = arrive(server, browser, "typing", KeyboardUser)
    page = user.page
    user.write(page.locator("input.number"), "42")
    for keys in ("Control+a", "Control+x", "Control+v"):
        page.keyboard.press(keys)
    # Playwright keeps every page in focus, so the window's events are sent by hand.
    page.evaluate("dispatchEvent(new Event('blur'))")
    page.wait_for_timeout(500)
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.reload()
    user.select(page.locator("[type=radio]"), 0)
    user.send()
    events = {row["event"]: row for row in server.table("events", session)}
    assert (events["pasted"]["term"], float(events["pasted"]["amount"])) == ("age", 2)
    assert float(events["away"]["amount"]) >= 0.5


def test_ranges_are_served_of_the_files_that_are_shown_and_of_no_other(server):
    address, whole = address_of(server, "tone.mp3"), (SAMPLES / "tone.mp3").read_bytes()
    size = len(whole)
    parts = {"0-1": (0, 1), "100-": (100, size - 1), "-10": (size - 10, size - 1)}
    for wanted, (first, last) in (parts | {"5-99999": (5, size - 1)}).items():
        reply = requests.get(address, headers={"Range": f"bytes={wanted}"}, timeout=20)
        assert (reply.status_code, reply.content) == (206, whole[first : last + 1])
        assert reply.headers["Content-Range"] == f"bytes {first}-{last}/{size}"
    for wanted in ("", "bytes=9-3", "bytes=0-1,5-6", "pages=1"):
        assert requests.get(address, headers={"Range": wanted}, timeout=20).content == whole
    beyond = requests.get(address, headers={"Range": f"bytes={size}-"}, timeout=20)
    assert (beyond.status_code, beyond.headers["Content-Range"]) == (416, f"bytes */{size}")
    head = requests.head(address, timeout=20).headers
    assert (head["Content-Length"], head["Content-Type"]) == (str(size), "audio/mpeg")
    for hidden in ("listing/unused.mp3", "listing/tone.mp3", "listing/%2e%2e/study.toml", "x/y"):
        assert server.api("GET", f"/study-media/{hidden}").status_code == 404


def test_stalled_downloads_hold_neither_the_lock_nor_the_file_in_memory(server):
    link = server.room_link("listing", server.open_session("listing", 1))
    visitor, process = Visitor(link), psutil.Process(server.process.pid)
    address, before = address_of(server, "pattern.mp4"), process.memory_info().rss
    stalled = [requests.get(address, stream=True, timeout=20) for _ in range(4)]
    assert visitor.submit().page == "Suggestions"
    assert sum(map(len, stalled[0].iter_content(2**20))) > PADDING
    assert process.memory_info().rss - before < PADDING / 3
    for reply in stalled:
        reply.close()
    assert visitor.submit(played_1="0:1000").page == "End"
    assert "Traceback" not in server.log.read_text()
