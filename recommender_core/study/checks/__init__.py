"""Whether the parts of a study fit each other. Each finding names its place in the plan."""

from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.study.checks import factors, hypotheses, order, quality, questions


def _of_screens(study: Study, sequences: list[Sequence], ask: str) -> Iterator[Finding]:
    seen = set()
    for sequence in sequences:
        section = "pilot" if sequence.mode == PILOT else "steps"
        for screen in sequence.screens:
            for key, message in getattr(screen, ask)(study):
                if (screen.name, key, message) not in seen:
                    seen.add((screen.name, key, message))
                    yield f"{section}.{screen.name}.{key}".rstrip("."), message


def problems_in(study: Study, sequences: list[Sequence]) -> Iterator[Finding]:
    """`sequences` starts with the experiment's."""
    experiment = sequences[0]
    yield from factors.factor_problems(study.plan)
    for sequence in sequences:
        yield from questions.name_problems(study, sequence)
        yield from order.order_problems(study, sequence)
    yield from questions.entry_problems(study, experiment)
    yield from hypotheses.analysis_problems(study, experiment)
    yield from _of_screens(study, sequences, "problems")


def doubts_in(study: Study, sequences: list[Sequence]) -> Iterator[Finding]:
    yield from _of_screens(study, sequences, "doubts")
    yield from factors.cell_doubts(study, sequences[0])
    yield from quality.quality_doubts(study, sequences[0])
    yield from hypotheses.hypothesis_doubts(study, sequences[0])
    yield from hypotheses.analysis_doubts(study, sequences[0])
