"""This app hosts the pages that learn a participant's taste, from choices or from ratings."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession

from study_pages.page import StudyPage

doc = __doc__


# oTree demands these four classes. They hold no data: answers go to study_pages/tables.py.
class C(BaseConstants):
    NAME_IN_URL = "part1"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Practice(StudyPage):
    """This page runs the comprehension check, or a quiz."""


class Choices(StudyPage):
    """This page steps through up to ten choice sets in the browser, and submits them together."""


class Ratings(StudyPage):
    """This page asks for ratings, with no prediction in sight."""


# Sessions store the number of pages, so none may be added. A new screen uses one as its `host`.
page_sequence = [Practice, Choices, Ratings]
