"""Play someone who was in a study when the server was upgraded, and note what they see."""

import itertools
import re

from lxml.etree import XPath

from tests.support.visitor import INSTRUCTED, Visitor

POSTS, RELOADS = "posts", "reloads"
MILLISECONDS = "1234"
AMOUNT = "0.40"
PLAYED = "500:4000"
"""A sound was started half a second after the page came, and played for four."""
RIGHT_IN_THE_QUIZ = ("My time", "Meine Zeit")
RIGHT_ON_PRICES = {"example_1": 1, "example_2": 2}
"""The places of the right answers to the two questions on how a price is drawn."""


def has_class(name):
    return f"contains(concat(' ', @class, ' '), ' {name} ')"


TEXTS = XPath(".//text()[not(parent::script or parent::style)]", smart_strings=False)
ITEM_TITLES = XPath(f"//*[{has_class('item-title')}]")
TITLES_TO_RANK = XPath(f"//*[@id='ranking']//*[{has_class('item-title')}]")
NOTES = XPath(f"//*[{has_class('note')}]")
DRAWINGS = XPath(f"//*[{has_class('drawing')}]")
QUESTIONS = XPath(
    f"//legend[parent::*[{has_class('question')} and not({has_class('choice-set')})]]"
    f" | //*[{has_class('question')}]/*[{has_class('legend')}]"
)
PASSAGES = XPath(f"//section[{has_class('prose')}]")
AMOUNTS = XPath(f"//input[ancestor::*[{has_class('amount')}]]")
ERRORS = XPath(f"//*[{has_class('error')}]")
BUTTONS = XPath(f"//a[{has_class('primary')}]")


class Returner(Visitor):
    """A Returner's answers follow from the seed and the order of the questions, not from the pages.

    Given a form, they post it without loading anything first, as an open tab does.
    """

    def __init__(self, link, seed, form=None):
        self._open_form = form
        super().__init__(link, seed)

    def open(self, link):
        if self._open_form:
            self.url = link
            self.post(self._open_form)
            self._open_form = None
        else:
            super().open(link)

    def answers(self):
        values = super().answers()
        values |= {name: MILLISECONDS for name in values if name.startswith("ms_")}
        values |= {player.get("data-field"): PLAYED for player in self.tree.iter("audio")}
        return values | {field.name: AMOUNT for field in AMOUNTS(self.tree)}

    # Only random() gives the same numbers in every version of Python.
    def pick(self, name, options, question):
        if name in RIGHT_ON_PRICES:
            return options[RIGHT_ON_PRICES[name]]
        for option, label in zip(options, question.iter("label"), strict=False):
            if words(label) in RIGHT_IN_THE_QUIZ:
                return option
        asked = question.find(".//legend").text_content()
        if self.page in ("Welcome", "Practice") or INSTRUCTED.search(asked):
            return super().pick(name, options, question)
        return options[int(self.random.random() * len(options))]

    def ranks(self):
        count = len(TITLES_TO_RANK(self.tree))
        return sorted(range(1, count + 1), key=lambda _: self.random.random())


def words(element):
    return " ".join(" ".join(TEXTS(element)).split())


def drawn(drawing):
    """Return a display's words, and the numbers that place its marks."""
    parts = [words(drawing)]
    for mark in drawing.iterdescendants("*"):
        parts += [
            mark.get(key) for key in ("aria-label", "x1", "x2", "width") if key in mark.attrib
        ]
    return " ".join(parts)


def stimuli(page):
    """Return what a page shows of the study, apart from layout, counters and buttons."""
    return {
        "items": [words(item) for item in ITEM_TITLES(page)],
        "notes": [words(note) for note in NOTES(page)],
        "predictions": [drawn(drawing) for drawing in DRAWINGS(page)],
        "questions": [words(question) for question in QUESTIONS(page)],
        "passages": [words(card) for card in PASSAGES(page)],
    }


def go_on(server, person):
    """Take a recorded person to their last page, and return what they were shown on the way."""
    form = person["form"] if person["way"] == POSTS else None
    visitor = Returner(server.url + person["path"], person["seed"], form)
    shown, pages = {}, []
    while visitor.page != "End":
        assert visitor.response.ok and not ERRORS(visitor.tree), visitor.text
        assert len(pages) < 30, f"{person['id']} does not get past {visitor.url}"
        pages.append(re.sub(r".*/p/\w+/|\?.*", "", visitor.url))
        for kind, found in stimuli(visitor.tree).items():
            shown.setdefault(kind, []).extend(found)
        visitor.submit()
    shown["pages"] = [page for page, _ in itertools.groupby(pages)]
    return as_recorded(shown, person.get("shown"))


def as_recorded(seen, record):
    """Keep only the kinds of things that the release's record holds, which may be fewer."""
    return {kind: seen[kind] for kind in record or seen}


def link_of(server, person):
    """Return the link that the person's panel gives them."""
    if "id_parameter" in person:
        return f"{server.url}/room/{person['study']}?{person['id_parameter']}={person['id']}"
    return server.room_link(person["study"], person["id"])


def last_page(server, person):
    """Open the link of someone who has left, and return what their last page says."""
    visitor = Visitor(link_of(server, person))
    assert visitor.page == "End", visitor.text
    page = {
        "participant": visitor.code,
        "debrief": words(PASSAGES(visitor.tree)[0]),
        "codes": sorted(set(re.findall(r"PLACEHOLDER_\d", words(visitor.tree.find(".//main"))))),
        "addresses": [button.get("href") for button in BUTTONS(visitor.tree)],
    }
    return as_recorded(page, person.get("last_page"))
