"""List the measures that the steps of a plan record, which hypotheses can then name."""

from collections.abc import Iterator, Mapping
from typing import Any

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import answer_measures, time_measure
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.screens.parts.scored_tests import measures_of_test
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence


def measures_of(
    sequence: Sequence, questionnaires: Mapping[str, Questionnaire], study: Study
) -> tuple[Measure, ...]:
    """Return the measures of every step, in the order of the steps.

    A screen's own measures depend on the items and models of the `study`. To get only the answers
    and the times without one, use `outline.basic_measures`.
    """
    found: dict[tuple[str, str], Measure] = {}
    for screen in sequence.screens:
        if not screen.pages:
            continue
        measures = [*_answer_measures(screen, questionnaires), time_measure(screen.name)]
        asked = [questionnaires[ask.questionnaire] for ask in screen.asks]
        measures += measures_of_test(screen.name, (q for each in asked for q in each.questions))
        measures += screen.measures(study)
        measures += screen.playback_measures(study)
        for measure in measures:
            key = (measure.step, measure.name)
            found[key] = _merge_levels(found.get(key, measure), measure)
    return tuple(found.values())


def _merge_levels(first: Measure, later: Measure) -> Measure:
    """Return `first` with the levels that `later` varies added to its own.

    A step whose settings are given by level may show other lists or anchors at each level.
    """
    varied = dict(first.varied)
    for factor, levels in later.varied.items():
        varied[factor] = tuple(dict.fromkeys([*varied.get(factor, ()), *levels]))
    merged = {
        "varied": varied,
        "derived_from": first.derived_from or later.derived_from,
        "selected_by": first.selected_by | later.selected_by,
    }
    return first.model_copy(update=merged)


def _answer_measures(
    screen: Screen[Any], questionnaires: Mapping[str, Questionnaire]
) -> Iterator[Measure]:
    """Yield each scale score and question that the screen asks, as the screen stores it."""
    for ask in screen.asks:
        questionnaire = questionnaires[ask.questionnaire]
        for measure, question in answer_measures(screen.name, ask, questionnaire):
            yield screen.answer_measure(measure, question)
