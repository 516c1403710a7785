"""Someone who was in a study when the server was upgraded, and what they see from then on."""

import itertools
import re

from tests.support.visitor import INSTRUCTED, Visitor

POSTS, RELOADS = "posts", "reloads"
MILLISECONDS = "1234"
AMOUNT = "0.40"
PLAYED = "500:4000"
"""A sound was started half a second after the page came, and played for four."""
RIGHT_IN_THE_QUIZ = ("My time", "Meine Zeit")
RIGHT_ON_PRICES = {"example_1": 1, "example_2": 2}
"""The places of the right answers to the two questions on how a price is drawn."""


class Returner(Visitor):
    """Their answers follow from the seed and the order of the questions, however pages divide them.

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
        values |= {player["data-field"]: PLAYED for player in self.soup("audio")}
        return values | {field["name"]: AMOUNT for field in self.soup.select(".amount input")}

    # Only random() gives the same numbers in every version of Python.
    def pick(self, name, options, question):
        if name in RIGHT_ON_PRICES:
            return options[RIGHT_ON_PRICES[name]]
        for option, label in zip(options, question("label"), strict=False):
            if words(label) in RIGHT_IN_THE_QUIZ:
                return option
        if self.page in ("Welcome", "Practice") or INSTRUCTED.search(question.legend.get_text()):
            return super().pick(name, options, question)
        return options[int(self.random.random() * len(options))]

    def ranks(self):
        count = len(self.soup.select("#ranking .item-title"))
        return sorted(range(1, count + 1), key=lambda _: self.random.random())


def words(tag):
    return " ".join(tag.get_text(" ").split())


def drawn(drawing):
    """A display's words, and the numbers that place its marks."""
    attributes = ("aria-label", "x1", "x2", "width")
    marks = [tag[name] for tag in drawing.find_all() for name in attributes if tag.has_attr(name)]
    return " ".join([words(drawing), *marks])


def stimuli(soup):
    """What a page shows of the study, apart from layout, counters and buttons."""
    questions = soup.select(".question:not(.choice-set) > legend, .question > .legend")
    return {
        "items": [words(item) for item in soup.select(".item-title")],
        "notes": [words(note) for note in soup.select(".note")],
        "predictions": [drawn(drawing) for drawing in soup.select(".drawing")],
        "questions": [words(question) for question in questions],
        "passages": [words(card) for card in soup.select("section.prose")],
    }


def go_on(server, person):
    """Takes a recorded person to their last page, and returns what they were shown on the way."""
    form = person["form"] if person["way"] == POSTS else None
    visitor = Returner(server.url + person["path"], person["seed"], form)
    shown, pages = {}, []
    while visitor.page != "End":
        assert visitor.response.ok and not visitor.soup.select(".error"), visitor.text
        assert len(pages) < 30, f"{person['id']} does not get past {visitor.url}"
        pages.append(re.sub(r".*/p/\w+/|\?.*", "", visitor.url))
        for kind, found in stimuli(visitor.soup).items():
            shown.setdefault(kind, []).extend(found)
        visitor.submit()
    shown["pages"] = [page for page, _ in itertools.groupby(pages)]
    return as_recorded(shown, person.get("shown"))


def as_recorded(seen, record):
    """An earlier release's record may hold fewer kinds of things than are looked for today."""
    return {kind: seen[kind] for kind in record or seen}


def link_of(server, person):
    """The link that the person's panel gives them."""
    if "id_parameter" in person:
        return f"{server.url}/room/{person['study']}?{person['id_parameter']}={person['id']}"
    return server.room_link(person["study"], person["id"])


def last_page(server, person):
    visitor = Visitor(link_of(server, person))
    assert visitor.page == "End", visitor.text
    page = {
        "participant": visitor.code,
        "debrief": words(visitor.soup.select_one("section.prose")),
        "codes": sorted(set(re.findall(r"PLACEHOLDER_\d", visitor.text))),
        "addresses": [button["href"] for button in visitor.soup.select("a.primary")],
    }
    return as_recorded(page, person.get("last_page"))
