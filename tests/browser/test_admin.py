from pathlib import Path

import pandas as pd
import pytest

from recommender_core.files.project import create_project
from tests.support.browsing import whole_chromium
from tests.support.server import PASSWORD, Server
from tests.support.visitor import Visitor


def logged_in(server, browser):
    page = browser.new_page()
    page.goto(f"{server.url}/login")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("**/demo")
    return page


@pytest.mark.parametrize(("study", "button"), [("courses", ""), ("jokes", "-excel")])
def test_from_the_room_to_the_report(server, browser, recstudy, tmp_path, study, button):
    admin = logged_in(server, browser)
    admin.goto(f"{server.url}/room_without_session/{study}")
    assert admin.locator("[name=session_config] option").count() == 1
    offered = admin.locator("#link").inner_text()
    admin.fill("[name=num_participants]", "20")
    admin.click("#btn-create-session")
    admin.wait_for_url("**/room_with_session/*")
    assert admin.locator("#link").inner_text() == offered
    admin.get_by_role("link", name="Report").click()
    link = admin.locator("#link").inner_text()
    assert link == offered
    for seed in range(16):
        filled = link.replace("{{%PROLIFIC_PID%}}", f"prolific{seed}")
        Visitor(filled, seed).finish(q1=["female", "male"][seed % 2])

    admin.goto(f"{server.url}/ExportIndex")
    with admin.expect_download() as download:
        admin.click(f"#app-consent-custom_export{button}")
    export = tmp_path / "downloads" / download.value.suggested_filename
    download.value.save_as(export)

    result = recstudy("analyse", export, "--study", study, "--out", tmp_path / "results")
    assert result.status == 0, result.err
    assert (
        pd.read_csv(tmp_path / "results/tables/participants.csv")["included"].tolist() == [1] * 16
    )
    assert not any(b"prolific1" in f.read_bytes() for f in Path(tmp_path, "results").rglob("*.*"))
    recstudy("payments", export, "--study", study, "--out", tmp_path)
    assert len((tmp_path / "approve.txt").read_text().split()) == 16

    folder = server.project / "studies" / study
    recstudy("simulate", folder, "--participants", 2, "--out", tmp_path / "rehearsal")
    (simulated,) = (tmp_path / "rehearsal").glob("*.csv")
    assert list(pd.read_csv(simulated, nrows=0)) == list(pd.read_csv(export, nrows=0))


def test_the_first_download_is_complete_and_each_other_control_works(server, browser):
    other = server.open_session("jokes", 1)
    Visitor(server.room_link("jokes", "elsewhere"))
    session = server.open_session("courses", 2)
    person = Visitor(server.room_link("courses", "midway")).go_to("Choices")
    admin, faults = logged_in(server, browser), []
    admin.on("pageerror", lambda error: faults.append(error))
    admin.on("response", lambda reply: reply.status < 400 or faults.append(reply.url))

    def follow(name, within="#top_menu"):
        admin.locator(within).get_by_role("link", name=name, exact=True).click()

    def first_download():
        with admin.expect_download() as download:
            admin.locator("a[href*=export_]").first.click()
        return Path(download.value.path()).read_bytes()

    follow("Data")
    assert first_download() == server.download()
    for link in admin.locator("#tables a").all():
        assert admin.request.get(server.url + link.get_attribute("href")).ok
    follow("Server Check")
    assert "needs a password" in admin.inner_text("#checks")

    follow("Rooms")
    follow("courses", ".list-group")
    follow("Report", ".alert")
    tabs = admin.locator("#tabs a").all_inner_texts()
    assert tabs == ["Report", "Links", "Data", "Description", "Edit"]
    assert first_download() == server.download(session=session)
    admin.click("#each-person summary")
    assert f"midway {person.code} active choices" in " ".join(admin.inner_text("#people").split())
    follow("Data", "#tabs")
    assert first_download() == server.download(session=session)
    follow("Description", "#tabs")
    follow("Edit", "#tabs")
    assert not admin.is_visible("[name=participation_fee]")
    admin.fill("[name=label]", "First wave")
    admin.get_by_role("button", name="Save changes").click()
    follow("Links", "#tabs")
    admin.click("#close-room")
    assert "not open" in Visitor(server.room_link("courses", "late")).text
    assert person.finish().page == "End"

    # oTree finds out that the language is wrong only once it has stored the session.
    sessions = server.api("GET", "/api/sessions").json()
    assert "First wave" in [entry["label"] for entry in sessions]
    admin.fill("[name=num_participants]", "1")
    admin.get_by_role("link", name="Configure session").click()
    assert admin.locator("[name*=currency], [name*=fee]").count() == 0
    admin.fill("[name='courses.language']", "xx")
    admin.click("#btn-create-session")
    admin.wait_for_selector("#create-session-error")
    assert server.api("GET", "/api/sessions").json() == sessions

    follow("Sessions")
    admin.check(f"[value='{other}']")
    assert admin.locator("a[href*=mturk]").count() == 0
    admin.get_by_role("button", name="Archive").click()
    admin.get_by_role("link", name="Archived sessions").click()
    admin.wait_for_url("**archived=1")
    admin.check(f"[value='{other}']")
    admin.click("#btn-delete-sessions")  # Playwright cancels the question.
    assert b"elsewhere" in server.download()
    admin.once("dialog", lambda question: question.accept())
    with admin.expect_navigation():
        admin.click("#btn-delete-sessions")
    assert b"elsewhere" not in server.download()

    admin.set_viewport_size({"width": 375, "height": 700})
    admin.get_by_role("button", name="Menu").click()
    follow("Logout")
    admin.wait_for_url("**/login")
    assert faults == []


def test_browser_bots_play_and_are_marked_as_bots(browser, tmp_path):
    create_project(tmp_path)
    with (tmp_path / "settings.py").open("a") as settings:
        settings.write('SESSION_CONFIG_DEFAULTS["use_browser_bots"] = True\n')
    with Server(tmp_path) as server:
        page = logged_in(server, browser)
        page.goto(f"{server.url}/demo/courses")
        page.wait_for_url("**/SessionStartLinks/*")
        page.goto(server.start_links(page.url.split("/")[-1])[0], wait_until="commit")
        page.wait_for_url("**/End/*")
        assert [row["session_kind"] for row in server.table("participants")] == ["bot"]


def test_after_logout_the_back_button_shows_nobodys_id(server, browser):
    session = server.open_session("courses", 1)
    Visitor(server.room_link("courses", "private-id"))
    # Playwright switches off the back/forward cache, which people's browsers have.
    with_cache = browser.browser_type.launch(
        executable_path=whole_chromium(), ignore_default_args=["--disable-back-forward-cache"]
    )
    admin = logged_in(server, with_cache)
    paths = [f"AdminReport/{session}", f"SessionStartLinks/{session}", "room_with_session/courses"]
    for path in paths:
        admin.goto(f"{server.url}/{path}")
        assert "private-id" in admin.content()
    admin.get_by_role("link", name="Logout").click()
    admin.wait_for_url("**/login")
    for _ in paths:
        admin.go_back(wait_until="commit")
        admin.wait_for_selector("[name=password]")
        assert "private-id" not in admin.content()
    with_cache.close()
