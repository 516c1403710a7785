"""Leave people on the screens of a running server, and later record how they go on."""

import itertools
from urllib.parse import urlsplit

from tests.release.returning import POSTS, RELOADS, Returner, go_on, last_page, link_of

SCREENS = {
    "courses": "Choices Information Ranking",
    "jokes": "MoreRatings+4",
    "diversity": "Suggestions Questions",
    "explanations": "Suggestions Suggestions+2",
    "placebo": "Welcome AboutYou Choices Suggestions",
    "popularity": "Choices Suggestions",
    "prices": "Ratings Suggestions Suggestions+1 Suggestions+2",
    "side_by_side": "Choices Suggestions",
    "from_ratings": "Choices+1 Ratings Suggestions Ranking",
    "from_texts": "Practice Questions Choices Suggestions",
    "old_popularity": "Choices Suggestions",
    "old_own_picks": "Choices Suggestions",
    "old_centre": "Choices Suggestions",
    "old_repeats": "Choices Suggestions Suggestions+1",
}
"""An oTree page, and how many forms the person has sent since they first came to it."""
SLOTS = 16
ID_PARAMETERS = {"from_texts": "rid"}
OPENINGS = " 1:hover:900 2:tap:2500"


class Crowd:
    def __init__(self, server, study):
        self.server = server
        self.study = study
        self.people = []

    def arrive(self):
        number = len(self.people)
        person = {"id": f"{self.study}-{number}", "study": self.study, "seed": 1000 + number}
        if self.study in ID_PARAMETERS:
            person["id_parameter"] = ID_PARAMETERS[self.study]
        self.people.append(person)
        return Returner(link_of(self.server, person), number)

    def leave(self, visitor, way=None):
        form = visitor.answers() if way else None
        if visitor.page == "Information":
            form["openings"] = OPENINGS
        self.people[-1] |= {"path": urlsplit(visitor.url).path, "way": way, "form": form}

    def fill_screen(self, screen, way):
        page, _, submitted = screen.partition("+")
        visitor = self.arrive()
        while visitor.page != page:
            if (page, visitor.page) == ("Information", "Ranking"):  # Not in that arm.
                self.leave(visitor.finish())
                visitor = self.arrive()
            visitor.submit()
        for _ in range(int(submitted or 0)):
            visitor.submit()
        self.leave(visitor, way)

    def fill_exits(self):
        self.leave(self.arrive().finish())
        if self.study == "placebo":
            self.leave(self.arrive().submit(consent="no"))
            # The first time, the page only asks a person who is too young to check their answers.
            self.leave(self.arrive().submit().submit(q2="16").submit(q2="16"))
        if self.study == "from_texts":
            self.leave(self.arrive().go_to("Practice").submit(q1="wrong").submit(q1="wrong"))
            for way in (POSTS, RELOADS):
                self.leave(self.arrive().go_to("Practice").submit(q1="wrong"), way)


def populate(server, language):
    people = []
    for study, screens in SCREENS.items():
        server.open_session(study, SLOTS, language=language)
        crowd = Crowd(server, study)
        crowd.fill_exits()
        for screen, way in itertools.product(screens.split(), (POSTS, RELOADS)):
            crowd.fill_screen(screen, way)
        people += crowd.people
    # An active person holds a place for a while. If all who have a cell finish first, the cells
    # of the others do not depend on the clock.
    return sorted(people, key=lambda person: "/start/" in person["path"])


def follow(server, people):
    for person in people:
        person["shown"] = go_on(server, person) if person["way"] else None
        person["last_page"] = last_page(server, person)
