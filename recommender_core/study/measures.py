"""What a plan's steps record."""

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
    """Without the study, only those that follow from answers and times."""
    found: dict[tuple[str, str], Measure] = {}
    for screen in (screen for screen in sequence.screens if screen.pages):
        own = [*screen.measures(study)] if study else []
        if study and screen.plays_media(study):
            own += screen.playback_measures(study)
        for measure in (*_answers(screen, questionnaires), _seconds(screen), *own):
            key = measure.step, measure.name
            found[key] = _with_levels_of(measure, found.get(key, measure))
    return tuple(found.values())


def _with_levels_of(later: Measure, first: Measure) -> Measure:
    """A step that is given by level may vary other lists or anchors at each."""
    varied = dict(first.varied)
    for factor, levels in later.varied.items():
        varied[factor] = tuple(dict.fromkeys([*varied.get(factor, ()), *levels]))
    return first.model_copy(update={"varied": varied})


def _seconds(screen: Screen[Any]) -> Measure:
    meaning = "Seconds from reaching the step to sending its last page"
    return Measure(
        name=f"{screen.name}.seconds", step=screen.name, source="events", meaning=meaning
    )


def _answers(screen: Screen[Any], questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
    """Free text is no measure: it could identify its author."""
    for name, per_item in screen.asks:
        about: dict[str, Any] = {"step": screen.name, "source": "answers", "per_item": per_item}
        if questionnaires[name].score:
            yield screen.answer_measure(Measure(name=name, questionnaire=name, **about), None)
        for question in questionnaires[name].questions:
            if question.type != "text":
                measure = Measure(
                    name=question.name,
                    type="choice" if question.type == "choice" else "number",
                    questionnaire=name,
                    question=question.name,
                    options=tuple(question.options),
                    **about,
                )
                yield screen.answer_measure(measure, question)
