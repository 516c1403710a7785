"""List the measures that the steps of a plan record, which hypotheses can then name."""

from collections.abc import Iterator, Mapping
from typing import Any

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.sequence import Sequence


def measures_of(
    sequence: Sequence, questionnaires: Mapping[str, Questionnaire], study: Study | None = None
) -> tuple[Measure, ...]:
    """Return the measures of every step, in the order of the steps.

    A screen's own measures depend on the study's items and models. Without `study`, the result
    therefore holds only the answers and the times.
    """
    found: dict[tuple[str, str], Measure] = {}
    for screen in sequence.screens:
        if not screen.pages:
            continue
        measures = [*_answer_measures(screen, questionnaires), _time_measure(screen)]
        if study:
            measures += screen.measures(study)
            if screen.plays_media(study):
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
    return first.model_copy(update={"varied": varied})


def _time_measure(screen: Screen[Any]) -> Measure:
    meaning = "Seconds from reaching the step to sending its last page"
    return Measure(
        name=f"{screen.name}.seconds", step=screen.name, source="events", meaning=meaning
    )


def _answer_measures(
    screen: Screen[Any], questionnaires: Mapping[str, Questionnaire]
) -> Iterator[Measure]:
    """Yield a measure for each scale score and each question that the screen asks."""
    for name, per_item in screen.asks:
        origin: dict[str, Any] = {"step": screen.name, "source": "answers", "per_item": per_item}
        if questionnaires[name].score:
            yield screen.answer_measure(Measure(name=name, questionnaire=name, **origin), None)
        for question in questionnaires[name].questions:
            if question.type == "text":
                continue  # Free text is no measure, because it could identify its author.
            measure = Measure(
                name=question.name,
                type="choice" if question.type == "choice" else "number",
                questionnaire=name,
                question=question.name,
                options=tuple(question.options),
                **origin,
            )
            yield screen.answer_measure(measure, question)
