"""Play a participant who knows only the HTML, as a browser without scripts does."""

import random
import re
from functools import cached_property

import lxml.html
import requests
from bs4 import BeautifulSoup

NUMBER, TEXT = "34", "Some words"
INSTRUCTED = re.compile(r"(?:select|hier die) (\d)")


def item_titles(part_of_page):
    return [title.text_content() for title in part_of_page.find_class("item-title")]


class Visitor:
    """A Visitor opens a link, and fills in each page with random answers that are valid."""

    waits = True
    """Whether the visitor sits out a waiting page, as a browser does."""

    def __init__(self, link, seed=0):
        self.client = requests.Session()
        self.client.trust_env = False  # Looking for a proxy takes as long as a request.
        self.random = random.Random(seed)
        self.seen = []
        self.submissions = 0
        self.open(link)

    def open(self, link):
        self._arrive(self.client.get(link, timeout=60))

    def _arrive(self, response):
        while response.status_code == 202 and self.waits:
            response = self.client.get(response.url, timeout=60)
        self.response, self.url, self.html = response, response.url, response.text
        self.tree = lxml.html.document_fromstring(self.html or "<p>")
        self.seen.append((self.url, self.html))
        vars(self).pop("soup", None)

    @cached_property
    def soup(self):
        """The page for a test to search. It is parsed on demand, as lxml's tree is far cheaper."""
        return BeautifulSoup(self.html, "lxml")

    @property
    def page(self):
        """The oTree page's name."""
        return self.url.split("/")[-2]

    @property
    def code(self):
        return self.url.split("/")[4]

    @property
    def text(self):
        return " ".join(self.soup.main.get_text(" ").split())

    def options(self):
        """Return the values of each group of radio buttons."""
        groups = {}
        for radio in self.tree.iterfind(".//input[@type='radio']"):
            groups.setdefault(radio.name, []).append(radio.get("value"))
        return groups

    def answers(self):
        """Return a valid submission of the current page, which passes every check."""
        hidden = self.tree.iterfind(".//input[@type='hidden']")
        values = {field.name: field.get("value") for field in hidden}
        for question in self.tree.iter("fieldset"):
            radios = question.xpath(".//input[@type='radio' or @type='checkbox']")
            if not radios or question.xpath("ancestor::*[@id='controls']"):
                continue
            name = radios[0].name
            values[name] = self.pick(name, [radio.get("value") for radio in radios], question)
        for field in self.tree.xpath("//input[contains(concat(' ', @class, ' '), ' number ')]"):
            values[field.name] = NUMBER
        for field in self.tree.iter("textarea"):
            values[field.name] = TEXT
        for slider in self.tree.iterfind(".//input[@type='range']"):
            values[slider.get("id").removesuffix("-slider")] = slider.get("max")
        for control in self.tree.xpath("//*[@id='controls']//input[@name]"):
            values.pop(control.name, None)  # Without these fields, the controls stay as they are.
        if self.tree.xpath("//*[@id='ticked']"):
            most = int(self.tree.get_element_by_id("ticked").get("data-most"))
            values["boxes"] = "|".join(self.tree.xpath("//input[@name='boxes']/@value")[:most])
        if self.page == "Ranking":
            values |= {f"rank_{n}": str(rank) for n, rank in enumerate(self.ranks(), start=1)}
            values["confirm"] = "yes"
        return values

    def ranks(self):
        count = len(self.tree.findall(".//*[@id='ranking']//li"))
        return self.random.sample(range(1, count + 1), count)

    def pick(self, name, options, question):
        asked = question.find(".//legend").text_content()
        if name == "consent":
            return "yes"
        if self.page == "Practice":
            titles = item_titles(question)
            return options[titles.index(max((t for t in titles if t in asked), key=len))]
        if instructed := INSTRUCTED.search(asked):
            return instructed[1]
        return self.random.choice(options)

    def submit(self, **changes):
        self.post(self.answers() | changes)
        return self

    def post(self, values):
        self.submissions += 1
        self._arrive(self.client.post(self.url, data=values, timeout=60))

    def go_to(self, page, **about_you):
        while self.page != page:
            assert self.tree.forms, f"{page} never came: {self.text}"
            self.submit(**about_you if self.page == "AboutYou" else {})
            assert self.response.ok and not self.tree.find_class("error"), self.text
        return self

    def finish(self, **about_you):
        return self.go_to("End", **about_you)
