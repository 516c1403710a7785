"""This app hosts ratings beside a predicted rating. Each display is a template in displays/."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession

from study_pages.page import StudyPage

doc = __doc__


# oTree demands these four classes. They hold no data: answers go to study_pages/tables.py.
class C(BaseConstants):
    NAME_IN_URL = "part4"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class MoreRatings(StudyPage):
    """This page asks for ratings beside an anchor, or for control ratings without one."""


# Sessions store the number of pages, so none may be added. A new screen uses one as its `host`.
page_sequence = [MoreRatings]
