"""Cards and layouts with realistic covers and descriptions, measured and used in Chromium."""

import pytest

from recommender_core.study import load_study
from tests.experiment.screens.examples import SAMPLES
from tests.support import showcase
from tests.support.browsing import serious_violations
from tests.support.server import Server
from tests.support.showcase import LAYOUTS, SMALL_PHONE, STEPS, WIDE_DESKTOP, boxes
from tests.support.visitor import Visitor

DEVICES = {"phone": SMALL_PHONE, "desktop": WIDE_DESKTOP}
ONE_OF_EACH = ("choices", "ratings", *LAYOUTS, "shelves", "two", "three", "ranking")


class Showcase:
    """A Showcase holds the pages of one such study, and opens them on a device."""

    def __init__(self, folder, language="en", **settings):
        self.study = load_study(showcase.write_showcase(folder / "study", **settings))
        self.pages = showcase.pages_of(self.study, language)

    def open(self, browser, step, device=SMALL_PHONE, **context):
        page = browser.new_context(**device | context).new_page()
        page.set_default_timeout(5000)
        showcase.open_page(page, self.study, self.pages[step])
        return page


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return Showcase(tmp_path_factory.mktemp("films"))


@pytest.mark.parametrize(("device", "narrowest"), [("phone", 80), ("desktop", 120)])
def test_covers_are_large_and_nothing_moves_or_sticks_out(browser, films, device, narrowest):
    page = browser.new_context(**DEVICES[device]).new_page()
    for step in STEPS:
        assert showcase.shift_while_images_load(page, films.study, films.pages[step]) == 0, step
        assert min(box["width"] for box in boxes(page, ".item-cover")) >= narrowest, step
        assert showcase.page_size(page)[0] == DEVICES[device]["viewport"]["width"], step
        assert page.locator("input:checked").count() == 0, step


@pytest.mark.parametrize("items", ["some covers", "descriptions", "titles", "texts"])
def test_other_kinds_of_items_fit_a_phone_and_keep_their_titles_whole(browser, tmp_path, items):
    shown = Showcase(tmp_path, items=items, steps={step: STEPS[step] for step in ONE_OF_EACH})
    page = browser.new_context(**SMALL_PHONE).new_page()
    for step in ONE_OF_EACH:
        showcase.open_page(page, shown.study, shown.pages[step])
        assert showcase.page_size(page)[0] == 360, step
        is_whole = "all => all.every(title => title.scrollHeight <= title.clientHeight + 2)"
        assert page.locator(".item-title").evaluate_all(is_whole), step
        if step == "grid":
            assert len({box["left"] for box in boxes(page, ".items > li")}) == 2


def test_every_layout_passes_axe_also_with_its_sheet_open(browser, films):
    page = films.open(browser, "grid_asked")
    page.locator(".more").first.tap()
    assert serious_violations(page) == []
    for step in ("rows_read", "feed_asked", "carousels_read", "shelves", "three", "ranking"):
        showcase.open_page(page, films.study, films.pages[step])
        assert serious_violations(page) == [], step


def test_a_choice_and_a_long_list_are_short_on_a_phone(browser, films):
    assert showcase.question_to_button(films.open(browser, "choices")) <= 1.5 * 640
    assert showcase.page_size(films.open(browser, "rows"))[1] <= 3000


def test_the_next_choice_begins_at_its_question(browser, films):
    page = films.open(browser, "choices")
    page.locator(".item-title").nth(3).tap()
    page.locator(".primary").tap()
    legend = page.locator("legend:visible")
    assert "Choice 2 of 3" in legend.inner_text() and 0 <= legend.bounding_box()["y"] < 100
    page.wait_for_function(
        "document.querySelector('.choice-set:not([hidden]) .more:not([hidden])')"
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("step", ["two", "three"])
def test_compared_lists_are_level_under_headings_that_stay(browser, films, step, device):
    page = films.open(browser, step, DEVICES[device])
    page.locator(".more:visible").first.click()
    assert showcase.drift_between_lists(page) == 0
    page.keyboard.press("Escape")
    page.evaluate("scrollTo(0, 900)")
    assert page.locator(".list-names").bounding_box()["y"] == 0
    assert page.get_by_role("heading", name="List B").count() == 1


def test_more_opens_all_paragraphs_in_place_and_picks_nothing(browser, films):
    page = films.open(browser, "rows")
    card = page.locator(".offer:has(.item-description > :nth-child(3))").first
    description = card.locator(".item-description")
    cut = description.bounding_box()["height"]
    assert cut == pytest.approx(3 * 1.4 * 14, abs=1)
    card.get_by_role("button", name="More", expanded=False).tap()
    first, second, *_ = boxes(card, ".item-description > span")
    assert second["top"] > first["bottom"] and description.bounding_box()["height"] > 2 * cut
    card.get_by_role("button", name="Less", expanded=True).tap()
    assert description.bounding_box()["height"] == cut
    assert page.locator("input:checked").count() == 0


def test_a_double_tap_on_more_or_close_picks_nothing(browser, films):
    def tap_twice(page, button):
        box = button.bounding_box()
        for _ in range(2):
            page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    page = films.open(browser, "rows")
    tap_twice(page, page.locator(".more").first)
    assert page.locator(".opened").count() == 1 and not page.locator("input:checked").count()
    page = films.open(browser, "grid")
    page.locator(".more").first.press("Enter")
    tap_twice(page, page.get_by_role("button", name="Close"))
    assert not page.locator(".sheet, input:checked").count()


def test_a_reload_shows_the_pick(browser, films):
    page = films.open(browser, "feed")
    page.locator(".item-title").nth(1).tap()
    page.reload()
    assert page.locator("input:checked").get_attribute("value") == "2"
    assert abs(page.locator(".offer:has(:checked)").bounding_box()["y"]) < 100


def test_arrow_keys_on_more_do_not_reorder_a_ranking(browser, films):
    page = films.open(browser, "ranking")
    before = page.locator(".item-title").all_inner_texts()
    page.locator(".more").first.press("ArrowDown")
    assert page.locator(".item-title").all_inner_texts() == before
    page.locator("[data-step='1']").first.press("ArrowDown")
    assert page.locator(".item-title").all_inner_texts()[1] == before[0]


def test_a_video_keeps_its_frame_from_before_it_loads_until_it_plays(browser, tmp_path):
    shown = Showcase(tmp_path, items="videos", steps={"grid": STEPS["grid"]})
    page = browser.new_context(**SMALL_PHONE).new_page()
    showcase.open_page(page, shown.study, shown.pages["grid"], wait_for_images=False)
    before = boxes(page, "video")
    page.locator("video").first.evaluate("video => (video.muted = true, video.play())")
    assert boxes(page, "video")[0] == before[0]
    assert before[0]["bottom"] - before[0]["top"] == pytest.approx(
        before[0]["width"] * 9 / 16, abs=1
    )


def test_a_description_that_fits_has_no_button_and_none_is_cut_without_scripts(browser, films):
    page = films.open(browser, "rows", WIDE_DESKTOP)
    short = page.locator(".item:not(:has(.item-description > :nth-child(2)))")
    assert short.count() and not short.locator(".more:visible").count()
    page = browser.new_context(**SMALL_PHONE, java_script_enabled=False).new_page()
    page.set_content(films.pages["rows"].replace(showcase.ORIGIN, "data:,"))
    heights = [each.bounding_box()["height"] for each in page.locator(".item-description").all()]
    assert max(heights) > 300 and not page.locator(".more:visible").count()


def test_a_narrow_card_opens_a_sheet_that_holds_the_focus_and_gives_it_back(browser, films):
    page = films.open(browser, "grid", WIDE_DESKTOP)
    title = page.locator(".item-title").first.inner_text()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    sheet = page.get_by_role("dialog", name=title)
    whole = sheet.locator(".item-description")
    assert whole.evaluate(
        "text => text.scrollHeight <= text.clientHeight && text.clientWidth > 400"
    )
    for _ in range(3):
        page.keyboard.press("Tab")
        assert sheet.locator(":focus").count() == 1
    page.keyboard.press("Escape")
    assert not sheet.count() and page.locator(".more").first.evaluate("b => b.matches(':focus')")
    assert page.locator("input:checked").count() == 0


def test_a_hidden_description_is_hidden_from_screen_readers_too(browser, tmp_path):
    page = Showcase(tmp_path, card="lines = 0", steps={"rows": STEPS["rows"]}).open(browser, "rows")
    card = page.locator(".offer").first
    words = card.locator(".item-description > span").first.text_content()[:30]
    card.locator(".more").wait_for()
    assert words not in card.aria_snapshot()
    card.locator(".more").tap()
    assert words in card.aria_snapshot()


@pytest.mark.parametrize("step", [*LAYOUTS, "shelves"])
def test_the_last_item_can_be_picked_by_touch_and_by_keyboard(browser, films, step):
    page = films.open(browser, step)
    titles = page.locator(".item-title").all_inner_texts()
    last = page.get_by_role("radio", name=titles[-1], exact=True)
    assert last.get_attribute("value") == str(len(titles))
    page.locator(".item-cover").last.tap()
    assert last.is_checked()

    page = films.open(browser, step, WIDE_DESKTOP)
    while not page.locator("input:focus").count():
        page.keyboard.press("Tab")
    for key in ["Space", *["ArrowDown"] * (len(titles) - 1)]:
        page.keyboard.press(key)
    assert page.locator("input:checked").get_attribute("value") == str(len(titles))
    box = page.locator("input:checked").bounding_box()
    assert 280 <= box["x"] <= 1000 and 0 <= box["y"] <= 800


@pytest.mark.parametrize("language", ["en", "he"])
def test_a_carousels_buttons_show_every_item_whole(browser, tmp_path, language):
    steps = {"row": STEPS["carousels_read"]}
    shown = Showcase(tmp_path, language, steps=steps, languages=[language])
    page = shown.open(browser, "row", reduced_motion="reduce")
    back, on = page.locator(".shelf button[data-step]").all()
    seen = set()
    for _ in range(4):
        tiles = enumerate(boxes(page, ".items > li"))
        seen |= {place for place, box in tiles if 0 <= box["left"] <= 360 - box["width"]}
        on.dispatch_event("click")
    assert seen == set(range(6))
    page.wait_for_function("document.querySelector('[data-step=\"1\"]').ariaDisabled === 'true'")
    assert back.get_attribute("aria-disabled") == "false"


@pytest.mark.parametrize(("language", "sign"), [("en", 1), ("ar", -1)])
def test_scales_and_predictions_run_in_the_languages_direction(browser, tmp_path, language, sign):
    price = 'type = "price", items = 1, anchors = "high_artificial", display = "graphic_precise"'
    steps = {"ratings": STEPS["ratings"], "price": price}
    shown = Showcase(tmp_path, language, steps=steps, languages=[language])
    page = shown.open(browser, "ratings")
    for row in (".scale >> nth=0 >> input", ".ends >> nth=0 >> span"):
        lowest, *_, highest = boxes(page, row)
        assert sign * (highest["left"] - lowest["left"]) > 100
    page = shown.open(browser, "price")
    low_end, high_end = boxes(page, ".bar .ends span")
    mark = page.locator(".bar line").evaluate("line => line.getBoundingClientRect().left")
    assert sign * (high_end["left"] - low_end["left"]) > 0 and sign * (mark - 180) > 20


def test_images_keep_their_proportions_and_a_wide_table_scrolls_by_itself(browser, tmp_path):
    table = "|Unbreakable" * 8 + "|\\n" + "|-" * 8 + "|\\n" + "|1" * 8 + "|"
    steps = {"text": f'type = "text", text = "![Grade](A.png)\\n\\n{table}"', "page": STEPS["page"]}
    own = '<img src="images/A.png" alt="Grade" width="800" height="240">'
    shown = Showcase(tmp_path, steps=steps, files={"pages/own.html": own})
    for step in steps:
        page = browser.new_context(**SMALL_PHONE).new_page()
        assert showcase.shift_while_images_load(page, shown.study, shown.pages[step]) < 0.5
        box = page.locator("img").bounding_box()
        assert box["width"] / box["height"] == pytest.approx(400 / 120, rel=0.01)
        assert showcase.page_size(page)[0] == 360 and serious_violations(page) == []


def test_the_server_sends_small_covers_a_style_and_captions(browser, project):
    showcase.write_large_covers(project / "studies" / "photos")
    files = {
        "style.css": ":root { --accent: rgb(1, 2, 3) } h1 { background: url(A.png) } /* arm_b */",
        "pages/own.html": '<video src="media/v.mp4"><track src="media/arm_b.vtt" default></video>',
        "media/v.mp4": (SAMPLES / "pattern.mp4").read_bytes(),
        "media/arm_b.vtt": "WEBVTT\n\n00:00.000 --> 00:02.000\nA test pattern\n",
    }
    showcase.write_showcase(project / "studies/styled", steps={"page": STEPS["page"]}, files=files)
    page = browser.new_context(**SMALL_PHONE).new_page()
    with Server(project) as server:
        links = [server.start_links(server.open_session(n, 1))[0] for n in ("photos", "styled")]
        page.goto(Visitor(links[0]).go_to("Suggestions").url)
        widths = page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")
        assert widths == [360] * 30 and 300_000 < showcase.bytes_transferred(page) < 2_000_000

        statuses = set()
        page.on("response", lambda response: statuses.add((response.url[-4:], response.ok)))
        page.goto(Visitor(links[1]).go_to("Questions").url)
        cue = page.wait_for_function("document.querySelector('track').track.cues?.[0]?.text")
        assert cue.json_value() == "A test pattern" and "arm_b" not in page.content()
        colour = page.locator(".primary").evaluate("b => getComputedStyle(b).backgroundColor")
        assert colour == "rgb(1, 2, 3)" and (".png", True) in statuses
