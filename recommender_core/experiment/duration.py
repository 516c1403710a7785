"""How long a study takes, estimated from what there is to read and to decide."""

from statistics import fmean
from typing import Any, NamedTuple

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.assignment import cells_of
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.debrief.exit import ExitScreen
from recommender_core.experiment.screens.sequence import Sequence

WORDS_PER_MINUTE = 238
"""Adults' mean for silent reading of English non-fiction (Brysbaert 2019)."""
PAGE_SECONDS = 4
ITEM_SECONDS = 1.5
ANSWER_SECONDS = {"likert": 2.5, "choice": 3, "number": 5, "text": 30}


class Minutes(NamedTuple):
    """Of the quickest cell and of the slowest."""

    shortest: float
    longest: float

    def __str__(self) -> str:
        low, high = (max(1, round(minutes)) for minutes in self)
        span = str(high) if low == high else f"{low} to {high}"
        return f"about {span} minute{'s' * (high > 1)}"


def expected_minutes(study: Study, mode: str | None = None) -> Minutes:
    """In the study's first language; by default for what runs now, a pilot or the experiment."""
    sequence = Sequence(study.plan, mode or study.mode)
    texts = study.texts[study.plan.languages[0]]
    seconds = screen_seconds(study, sequence)
    ending = PAGE_SECONDS + _reading(
        texts.text("debrief.body"), *_own_words(ExitScreen(sequence), texts)
    )
    totals = [
        ending + sum(seconds[screen] for _, screen in sequence.met_in(cell))
        for cell in cells_of(study.plan.assigned_in(sequence.mode))
    ]
    return Minutes(min(totals) / 60, max(totals) / 60)


def screening_minutes(study: Study) -> float:
    """How long someone may have worked when the last answer that can screen them out is sent."""
    sequence = Sequence(study.plan, study.mode)
    seconds, longest = screen_seconds(study, sequence), 0.0
    for cell in cells_of(study.plan.assigned_in(sequence.mode)):
        spent = 0.0
        for _, screen in sequence.met_in(cell):
            spent += seconds[screen]
            asked = (study.questionnaires[ask.questionnaire] for ask in screen.asks)
            if any(question.can_screen_out for each in asked for question in each.questions):
                longest = max(longest, spent)
    return longest / 60


def screen_seconds(study: Study, sequence: Sequence) -> dict[Screen[Any], float]:
    """How long each screen takes, all its pages together, in the study's first language."""
    texts = study.texts[study.plan.languages[0]]
    catalogue, language = study.catalogue, texts.language
    per_item = ITEM_SECONDS + fmean(
        _reading(catalogue.title(item, language), catalogue.description(item, language) or "")
        for item in catalogue.ids
    )
    return {screen: _seconds(screen, study, texts, per_item) for screen in sequence.screens}


def _seconds(screen: Screen[Any], study: Study, texts: Texts, per_item: float) -> float:
    seconds = PAGE_SECONDS * screen.pages + _reading(*_own_words(screen, texts))
    listed = screen.items_shown + screen.items_shown_again
    seconds += screen.further_seconds + per_item * (listed + screen.items_to_choose_from)
    seconds += screen.listen * max(listed + screen.items_to_choose_from, 1)
    for ask in screen.asks:
        questions = study.questionnaires[ask.questionnaire].questions
        seconds += sum(_reading(*_words_of(question, texts)) for question in questions)
        answering = sum(ANSWER_SECONDS[question.type] for question in questions)
        seconds += answering * (listed if ask.per_item else 1)
    return seconds


def _own_words(screen: Screen[Any], texts: Texts) -> list[str]:
    own = screen.own_texts(texts.entries)
    keys = [text.key if text.key in texts else default for default, text in own.items()]
    return [texts.text(key) for key in keys if key in texts]


def _words_of(question: Question, texts: Texts) -> list[str]:
    key = f"questions.{question.name}"
    keys = [f"{key}.text", *(f"{key}.options.{option}" for option in question.options)]
    return [texts.text(key) for key in keys if key in texts]


def _reading(*passages: str) -> float:
    return 60 * sum(len(passage.split()) for passage in passages) / WORDS_PER_MINUTE
