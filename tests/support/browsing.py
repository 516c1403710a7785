"""Play a participant in Chromium, who uses a mouse, a touch screen or only a keyboard."""

import os
import shutil
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.visitor import INSTRUCTED, NUMBER, TEXT, Visitor

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1200, "height": 800}}


def whole_chromium():
    """Return the path of the browser that people use, as opposed to its headless shell."""
    executable = os.environ.get("RECSTUDY_CHROMIUM") or shutil.which("chromium")
    if not executable:
        pytest.skip("needs chromium on the PATH, or its path in RECSTUDY_CHROMIUM")
    return executable


def launch(playwright):
    """Start Chromium. Its headless shell is preferred, because tests run faster in it."""
    shell = "RECSTUDY_CHROMIUM" not in os.environ and shutil.which("chromium-headless-shell")
    # No page stays open for long enough to repay the work of the optimising compilers.
    options = ["--disable-gpu", "--js-flags=--no-opt --no-maglev"]
    return playwright.chromium.launch(executable_path=shell or whole_chromium(), args=options)


def serious_violations(page):
    """Return each rule of accessibility that the page breaks badly, with the first bad element."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    # Sending axe's whole result to Python would take longer than the check.
    return page.evaluate(
        """async () => (await axe.run({resultTypes: ["violations"]})).violations
            .filter(violation => ["serious", "critical"].includes(violation.impact))
            .map(violation => [violation.id, violation.nodes[0].html])"""
    )


class VisibleQuestion(NamedTuple):
    """A VisibleQuestion says what a user needs to know of one question to answer it."""

    place: int
    """This is its place among all of the page's questions, including the hidden ones."""
    field: str
    """This is the name of its first radio button, number field or text area."""
    kind: str
    legend: str | None


def visible_questions(page):
    """Read all questions in one call, as each call to the browser takes several milliseconds."""
    found = page.evaluate(
        """() => [...document.querySelectorAll(".question")].flatMap((question, place) => {
            const field = question.querySelector("input[type=radio]")
                ?? question.querySelector("input.number, textarea");
            if (question.closest("#controls")) return [];
            if (!field || !question.checkVisibility({visibilityProperty: true})) return [];
            return [[place, field.name, field.type, question.querySelector("legend")?.innerText]];
        })"""
    )
    return [VisibleQuestion(*values) for values in found]


class MouseUser:
    """A MouseUser opens a link on a desktop, and can complete any page of the bundled studies."""

    device = DESKTOP

    def __init__(self, browser, link, **context):
        self.page = browser.new_context(**self.device | context).new_page()
        self.page.set_default_timeout(20_000)
        self.hosts, self.script_errors = set(), []
        self.page.on("request", lambda request: self.hosts.add(urlsplit(request.url).hostname))
        self.page.on("pageerror", lambda error: self.script_errors.append(error))
        self.page.on("dialog", lambda dialog: self.script_errors.append(dialog.message))
        self.page.goto(link)

    @classmethod
    def opening_at(cls, page, browser, link, **context):
        """Open the browser on a later page. The pages before it are sent without a browser."""
        return cls(browser, Visitor(link).go_to(page).url, **context)

    @property
    def name(self):
        return self.page.url.split("/")[-2]

    @property
    def code(self):
        return self.page.url.split("/")[4]

    def press(self, control):
        control.click()

    def select(self, radios, index):
        self.press(radios.nth(index))

    def write(self, field, text):
        self.press(field)
        self.page.keyboard.type(text)

    def open_tooltip(self, term):
        term.click()  # Hovering alone would count only after a while.

    def move_first_row_down(self, places):
        start, end = self.grip_centre(0), self.grip_centre(places)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(end[0], end[1] + 5, steps=8)
        self.page.mouse.up()

    def grip_centre(self, place):
        box = self.page.locator(".grip").nth(place).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def titles(self):
        return self.page.locator(".item-title:visible").all_inner_texts()

    def press_continue(self):
        self.press(self.page.locator("button[type=submit]"))

    def send(self):
        with self.page.expect_navigation():
            self.press_continue()

    def answer_visible_questions(self):
        for question in visible_questions(self.page):
            box = self.page.locator(".question").nth(question.place)
            if question.kind == "radio":
                self.select(box.locator("input[type=radio]"), self.index_to_pick(question))
            elif question.kind == "textarea":
                self.write(box.locator("textarea"), TEXT)
            else:
                self.write(box.locator("input"), NUMBER)

    def index_to_pick(self, question):
        asked = question.legend
        if self.name == "Practice":
            titles = self.titles()
            return titles.index(max((title for title in titles if title in asked), key=len))
        if instructed := INSTRUCTED.search(asked):
            return int(instructed[1]) - 1
        return 0 if self.name in ("Welcome", "AboutYou") else 1

    def tick(self, box):
        self.press(box)

    def slide(self, slider):
        self.press(slider)

    def wait_for_redraw(self):
        self.page.wait_for_function("!awaitedAction && !actionQueue.some(action => action.field)")

    def pick_favourites(self):
        """Tick four of the most popular items, and one that a search with a typo finds."""
        for box in self.page.locator("#fragment [type=checkbox]").all()[:4]:
            self.tick(box)
        self.write(self.page.locator("#query"), "wrong weding")
        self.page.keyboard.press("Enter")
        self.page.locator("#show-all").wait_for()
        self.wait_for_redraw()
        self.tick(self.page.locator("#fragment [type=checkbox]").first)

    def use_controls(self):
        with self.page.expect_response(lambda reply: "adjust" in (reply.request.post_data or "")):
            self.slide(self.page.locator("#controls [type=range]").first)
        self.tick(self.page.locator("#controls [type=checkbox]").nth(2))
        self.wait_for_redraw()
        self.page.locator("[data-item]").first.scroll_into_view_if_needed()
        self.page.wait_for_timeout(250)  # A briefer look does not count.

    def complete_page(self):
        if self.page.locator("#ticked").count():
            self.pick_favourites()
        elif self.name == "Choices":
            while self.page.locator(".choice-set").last.is_hidden():
                self.answer_visible_questions()
                self.press_continue()
        if self.name == "Information":
            for term in self.page.locator(".term").all():
                self.open_tooltip(term)
                assert self.page.locator(f"#{term.get_attribute('aria-describedby')}").is_visible()
                self.page.keyboard.press("Escape")
        if self.name == "Ranking":
            self.move_first_row_down(3)
        if self.page.locator("#controls").count():
            self.use_controls()
        for box in self.page.locator(".like input").all()[:2]:
            self.tick(box)
        self.answer_visible_questions()
        self.send()
        assert self.page.locator(".error").count() == 0, self.page.locator("main").inner_text()

    def go_to(self, name, inspect=lambda user: None):
        inspect(self)
        while self.name != name:
            self.complete_page()
            inspect(self)
        assert not self.script_errors
        assert self.hosts <= {"127.0.0.1", None}
        return self

    def skip_to(self, name):
        """Go on to a later page. The pages before it are sent without the browser."""
        self.page.goto(Visitor(self.page.url).go_to(name).url)
        return self.go_to(name)


class TouchUser(MouseUser):
    """A TouchUser does the same on a phone, by tapping and swiping."""

    device = PHONE

    def press(self, control):
        control.tap()

    open_tooltip = press

    def swipe(self, start, end):
        screen = self.page.context.new_cdp_session(self.page)

        def touch(kind, *points):
            fingers = [{"x": x, "y": y} for x, y in points]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

        touch("touchStart", start)
        for step in range(1, 11):
            touch("touchMove", (start[0], start[1] + (end[1] - start[1]) * step / 10))
            self.page.evaluate("new Promise(requestAnimationFrame)")
        # A finger that rests before it lifts starts no fling, which would swallow the next tap.
        self.page.wait_for_timeout(200)
        touch("touchEnd")

    def move_first_row_down(self, places):
        x, y = self.grip_centre(places)
        self.swipe(self.grip_centre(0), (x, y + 5))


class KeyboardUser(MouseUser):
    """A KeyboardUser does the same with Tab, Enter, Space and the arrow keys."""

    def tab_to(self, control):
        element = control.element_handle()  # A locator would search the page anew for each key.
        for _ in range(60):
            if element.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"The Tab key never reaches {control}")

    def press(self, control):
        self.tab_to(control)
        self.page.keyboard.press("Enter")

    def select(self, radios, index):
        self.tab_to(radios.first)
        for key in ["Space", *["ArrowRight"] * index]:
            self.page.keyboard.press(key)

    def tick(self, box):
        self.tab_to(box)
        self.page.keyboard.press("Space")

    def slide(self, slider):
        self.tab_to(slider)
        for _ in range(5):
            self.page.keyboard.press("ArrowRight")

    def write(self, field, text):
        self.tab_to(field)
        self.page.keyboard.type(text)

    open_tooltip = press

    def move_first_row_down(self, places):
        self.press(self.page.locator("#ranking [data-step]").nth(1))
        for _ in range(places - 1):
            self.page.keyboard.press("ArrowDown")


def is_accessible_and_blank(user):
    page = user.page
    assert serious_violations(page) == [], user.name
    assert page.locator("input:checked").count() == 0, user.name
    width = page.evaluate("document.documentElement.scrollWidth")
    assert width <= user.device["viewport"]["width"], user.name
