"""Entry, consent, the early questions and assignment. It also offers the exports."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession

from recommender_core.experiment.records import (
    Answer,
    Choice,
    Event,
    Measurement,
    Rating,
    Recommendation,
    Score,
)
from study_pages import exports, otree_changes
from study_pages.enrolment import open_session
from study_pages.monitor import admin_report
from study_pages.page import StudyPage

doc = __doc__

# oTree imports this app first, before it builds its tables and routes.
otree_changes.apply()


class C(BaseConstants):
    NAME_IN_URL = "start"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


def creating_session(subsession: Subsession) -> None:
    open_session(subsession.session)


def vars_for_admin_report(subsession: Subsession) -> dict[str, str]:
    return {"report": admin_report(subsession.session)}


custom_export = exports.complete
custom_export_participants = exports.participants
custom_export_choices = exports.tidy(Choice)
custom_export_recommendations = exports.tidy(Recommendation)
custom_export_ratings = exports.tidy(Rating)
custom_export_answers = exports.tidy(Answer)
custom_export_events = exports.tidy(Event)
custom_export_conditions = exports.conditions
custom_export_scores = exports.tidy(Score)
custom_export_measures = exports.tidy(Measurement)


class Welcome(StudyPage):
    """The study's description, the privacy statement and consent."""


class AboutYou(StudyPage):
    """The questions that screening and assignment need."""


page_sequence = [Welcome, AboutYou]
