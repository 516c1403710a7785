"""Estimate how long a study and each of its pages take, from what there is to read and decide."""

from functools import cache, partial
from statistics import fmean
from typing import Any, NamedTuple

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.assignment import PageEstimate
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.screens.debrief.exit import ExitScreen
from recommender_core.experiment.screens.parts.cards import ItemSettings, card_look
from recommender_core.experiment.screens.parts.playback import seconds_to_play
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.catalogue import Catalogue

WORDS_PER_MINUTE = 238
"""This is adults' mean for silent reading of English non-fiction (Brysbaert 2019)."""
WORDS_PER_LINE = 6
"""So many words of a description fit into one line of a card on a phone."""
PAGE_SECONDS = 4
ITEM_SECONDS = 1.5
ANSWER_SECONDS = {"likert": 2.5, "choice": 3, "number": 5, "text": 30, "slider": 3, "multiple": 6}


class Minutes(NamedTuple):
    """Minutes says how long a study takes in its quickest cell and in its slowest."""

    shortest: float
    longest: float

    def __str__(self) -> str:
        low, high = (max(1, round(minutes)) for minutes in self)
        span = str(high) if low == high else f"{low} to {high}"
        unit = "minutes" if high > 1 else "minute"
        return f"about {span} {unit}"


def expected_minutes(study: Study, mode: str | None = None) -> Minutes:
    """Estimate the study's length in its first language.

    `mode` names the pilot or the experiment. By default it is the one that would run.
    """
    sequence = Sequence(study.plan, mode or study.mode)
    texts = study.texts[study.plan.languages[0]]
    seconds = screen_seconds(study, sequence)
    debrief = [texts.text("debrief.body"), *_texts_of_screen(ExitScreen(sequence), texts)]
    last_page = PAGE_SECONDS + _seconds_to_read(debrief)
    totals = [
        last_page + sum(seconds[screen] for _, screen in sequence.met_in(path))
        for path in study.plan.paths_in(sequence.mode)
    ]
    return Minutes(min(totals) / 60, max(totals) / 60)


def screening_minutes(study: Study) -> float:
    """Estimate how long someone has worked when they send the last answer that can screen out."""
    sequence = Sequence(study.plan, study.mode)
    seconds = screen_seconds(study, sequence)
    longest = 0.0
    for path in study.plan.paths_in(sequence.mode):
        spent = 0.0
        for _, screen in sequence.met_in(path):
            spent += seconds[screen]
            for ask in screen.asks:
                questions = study.questionnaires[ask.questionnaire].questions
                if any(question.can_screen_out for question in questions):
                    longest = max(longest, spent)
    return longest / 60


def page_estimate(procedure: Procedure) -> PageEstimate:
    """Return a function that estimates a page's minutes from the names of a cell and a page."""
    sequence = procedure.sequence
    seconds = screen_seconds(procedure.study, sequence)

    @cache
    def minutes(cell: str, page: str) -> float:
        levels = dict(zip(procedure.factors, cell.split("/"), strict=False))
        # The cell does not say which branch the person took, so the first one stands for all.
        levels |= {name: branch.levels[0] for name, branch in sequence.plan.branches.items()}
        try:
            placed = sequence.pages[page].placed
            screen = sequence.screen(placed.step, sequence.levels_at(placed, levels))
        except KeyError:  # The study has been edited, and the person has other pages or cells.
            return 0
        return seconds[screen] / max(screen.pages, 1) / 60

    return minutes


def screen_seconds(study: Study, sequence: Sequence) -> dict[Screen[Any], float]:
    """Estimate how long each screen takes with all its pages, in the study's first language."""
    texts = study.texts[study.plan.languages[0]]
    per_item = cache(partial(_seconds_per_item, study.catalogue, texts.language))
    seconds = {}
    for screen in sequence.screens:
        settings = screen.settings
        lines = card_look(settings, study).lines if isinstance(settings, ItemSettings) else None
        seconds[screen] = _seconds_for(screen, study, texts, per_item(lines))
    return seconds


def _seconds_per_item(catalogue: Catalogue, language: str, lines: int | None) -> float:
    """Return the mean time for an item whose description is cut to so many lines, if at all."""
    most_words = None if lines is None else lines * WORDS_PER_LINE
    reading_times = []
    for item in catalogue.ids:
        description = catalogue.description(item, language).split()[:most_words]
        reading_times.append(_seconds_to_read([catalogue.title(item, language), *description]))
    return ITEM_SECONDS + fmean(reading_times or [0])


def _seconds_for(screen: Screen[Any], study: Study, texts: Texts, per_item: float) -> float:
    """Add up the time for a screen's pages, texts, items, recordings and questions."""
    listed = screen.item_use.listed
    items = listed + screen.item_use.to_choose_from
    seconds = PAGE_SECONDS * screen.pages + _seconds_to_read(_texts_of_screen(screen, texts))
    seconds += screen.further_seconds + per_item * items
    seconds += seconds_to_play(screen.settings) * max(items, 1)
    for ask in screen.asks:
        questions = study.questionnaires[ask.questionnaire].questions
        seconds += sum(_seconds_to_read(_texts_of_question(each, texts)) for each in questions)
        answering = sum(ANSWER_SECONDS[question.type] for question in questions)
        seconds += answering * listed if ask.per_item else answering
    return seconds


def _texts_of_screen(screen: Screen[Any], texts: Texts) -> list[str]:
    """Return the texts that a step can word itself, or the defaults where it does not."""
    own = screen.own_texts(texts.entries)
    keys = [text.key if text.key in texts else default for default, text in own.items()]
    return [texts.text(key) for key in keys if key in texts]


def _texts_of_question(question: Question, texts: Texts) -> list[str]:
    prefix = f"questions.{question.name}"
    keys = [f"{prefix}.text", *(f"{prefix}.options.{option}" for option in question.options)]
    return [texts.text(key) for key in keys if key in texts]


def _seconds_to_read(passages: list[str]) -> float:
    return 60 * sum(len(passage.split()) for passage in passages) / WORDS_PER_MINUTE
