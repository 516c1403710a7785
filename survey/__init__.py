"""This app hosts the later questionnaires, and the pages that a researcher has written."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession

from study_pages.page import StudyPage

doc = __doc__


# oTree demands these four classes. They hold no data: answers go to study_pages/tables.py.
class C(BaseConstants):
    NAME_IN_URL = "part5"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Questions(StudyPage):
    """This page serves one page of such a step."""


# Sessions store the number of pages, so none may be added. A new screen uses one as its `host`.
page_sequence = [Questions]
