"""This app hosts the recommendations that participants rank, judge, pick, compare or price."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession

from study_pages.page import StudyPage

doc = __doc__


# oTree demands these four classes. They hold no data: answers go to study_pages/tables.py.
class C(BaseConstants):
    NAME_IN_URL = "part3"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Ranking(StudyPage):
    """This page asks for a ranking of items from both ends of the predicted order, shuffled."""


class Suggestions(StudyPage):
    """This page serves the steps `list`, `compare` and `price`."""


# Sessions store the number of pages, so none may be added. A new screen uses one as its `host`.
page_sequence = [Ranking, Suggestions]
