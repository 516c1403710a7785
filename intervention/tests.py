"""Name the bot that `otree test` runs for this app."""

from study_pages.bots import StudyBot

PlayerBot = StudyBot
