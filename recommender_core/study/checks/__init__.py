"""Check whether the parts of a study fit each other.

Each check yields findings: a place in the plan, such as `steps.offer.length`, and a message. The
two functions below run them all.

- `factors.py`, `steps.py` and `hypotheses.py` check those parts of study.toml, and
  `comparisons.py` checks one hypothesis, with the help of `steps_by_cell.py`.
- `supply.py` checks that enough items are left for each list.
- `cards.py` checks how items are drawn, and `markup.py` that the texts can be drawn.
- `labels.py` checks the words by which reports call those parts.
- `questionnaires.py` checks each questionnaire by itself, and `questions.py` where it is asked.
- `answers.py` checks what goes by an answer. Like the next one, the loader runs it.
- `follow_ons.py` holds back the findings that only follow from a fault that is reported already.
"""

from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.study.checks import cards, factors, hypotheses, labels, questions, steps


def problems_in(study: Study, sequences: list[Sequence]) -> Iterator[Finding]:
    """Yield what stops the study from running. `sequences` starts with the experiment's."""
    experiment = sequences[0]
    yield from factors.factor_problems(study.plan)
    for sequence in sequences:
        yield from questions.name_problems(study, sequence)
        yield from steps.order_problems(study, sequence)
    yield from questions.entry_problems(study, experiment)
    yield from hypotheses.analysis_problems(study, experiment)
    yield from steps.screen_findings(sequences, lambda screen: screen.problems(study))
    yield from cards.card_problems(study, sequences)
    yield from hypotheses.hypothesis_problems(study, experiment)
    yield from labels.label_problems(study)
    yield from factors.idle_factors(study.plan.between, experiment)


def doubts_in(study: Study, sequences: list[Sequence]) -> Iterator[Finding]:
    """Yield what is valid but was hardly meant. `sequences` starts with the experiment's."""
    experiment = sequences[0]
    yield from steps.screen_findings(sequences, lambda screen: screen.doubts(study))
    yield from cards.card_doubts(study, sequences)
    yield from factors.cell_doubts(study, experiment)
    yield from steps.quality_doubts(study, experiment)
    yield from hypotheses.hypothesis_doubts(study, experiment)
    yield from hypotheses.analysis_doubts(study.plan)
    yield from factors.unused_recommenders(study.plan, experiment)
    # A block may be meant just to repeat its steps, so an idle within factor is no problem.
    yield from factors.idle_factors(study.plan.within, experiment)
