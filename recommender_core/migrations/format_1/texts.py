"""Format 1 has no default texts: its language files hold every one of these."""

from recommender_core.migrations.format_1.settings import StudyConfig

_EVERY_STUDY = {
    "interface": "study_title next progress decimal_mark optional demo",
    "errors": "summary required invalid whole_number number too_long",
    "consent": "title experiment pilot body question agree decline",
    "entry": "title",
    "survey": "title",
    "debrief": "title body pilot",
    "exit": "title no_consent screened_out code link close",
    "closed": "title missing_id took_part started full not_open",
}
_OF_CHOICES = {
    "exit": "failed_comprehension",
    "practice": "title intro instruction retry",
    "choices": "title question intro counter",
    "ranking": "title help confirm unconfirmed not_a_ranking intro up down rank_of moved",
    "recommendations": "title intro",
}
_OF_RATINGS = {
    "ratings": "question labels prediction heard_before yes no",
    **dict.fromkeys(("ratings.initial", "ratings.predicted", "ratings.last"), "title intro"),
}
SILENT_TEXTS = ("debrief.compared", "debrief.explained", "debrief.predictions")
"""Its debrief shows these only where the language files have them."""


def required_texts(config: StudyConfig, of_choices: bool) -> list[str]:
    sections = [*_EVERY_STUDY.items(), *(_OF_CHOICES if of_choices else _OF_RATINGS).items()]
    keys = [f"{section}.{name}" for section, names in sections for name in names.split()]
    keys += [f"interventions.{level}.title" for level in config.explanations]
    return keys + [f"debrief.recommender.{name}" for name in config.factors.recommender]
