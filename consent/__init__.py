"""This app hosts consent and the first questions. It also offers the exports and the report."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession

from recommender_core.experiment.records import (
    Answer,
    Choice,
    Event,
    Interaction,
    Measurement,
    Rating,
    Recommendation,
    Score,
)
from study_pages import exports, otree_changes
from study_pages.admin.report import admin_report
from study_pages.page import StudyPage
from study_pages.sessions import open_session

doc = __doc__

# oTree imports this app first, before it builds its tables and routes.
otree_changes.apply()


# oTree demands these four classes. They hold no data: answers go to study_pages/tables.py.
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
    """Prepare a new session. oTree calls this function by its name."""
    open_session(subsession.session)


def vars_for_admin_report(subsession: Subsession) -> dict[str, str]:
    """Fill a session's Report tab. oTree calls this function by its name."""
    return {"report": admin_report(subsession.session)}


# oTree offers a download for each function whose name begins with custom_export.
custom_export = exports.export_everything
custom_export_participants = exports.export_participants
custom_export_choices = exports.export_of(Choice)
custom_export_recommendations = exports.export_of(Recommendation)
custom_export_ratings = exports.export_of(Rating)
custom_export_answers = exports.export_of(Answer)
custom_export_events = exports.export_of(Event)
custom_export_conditions = exports.export_conditions
custom_export_scores = exports.export_of(Score)
custom_export_measures = exports.export_of(Measurement)
custom_export_interactions = exports.export_of(Interaction)


class Welcome(StudyPage):
    """This page describes the study, gives the privacy statement and asks for consent."""


class AboutYou(StudyPage):
    """This page asks the questions that screening and assignment need."""


# Sessions store the number of pages, so none may be added. A new screen uses one as its `host`.
page_sequence = [Welcome, AboutYou]
