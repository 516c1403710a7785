"""Take a made-up participant through a study, with no server and no clock.

The preview and the evaluation of recommenders use this. Nobody else holds a place in the study,
and the rows that the pages would store are thrown away.
"""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.respondent import Respondent

_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)


def walk_through(
    procedure: Procedure,
    respondent: Respondent,
    *,
    seed: int = 1,
    language: str | None = None,
    cell: Mapping[str, str] | None = None,
) -> Iterator[Run]:
    """Yield the participant's run on each page in turn, from the first page to the last.

    It is the same Run each time, so copy it to keep a page. A page is answered only when the next
    one is asked for. `seed` decides the stimuli, and `cell` forces levels that would otherwise be
    drawn. By default the study's first language is used.
    """
    run = procedure.start(
        participant="example",
        session="example",
        session_kind="simulated",
        language=language or procedure.study.plan.languages[0],
        seed=seed,
        now=_ANY_TIME,
        forced=cell,
    )
    yield run
    while run.person.status == ACTIVE:
        answer_page(procedure, run, respondent)
        yield run


def answer_page(procedure: Procedure, run: Run, respondent: Respondent) -> None:
    """Let the respondent act on the run's current page, fill it in, and submit it."""
    procedure.act_out(run, respondent, _ANY_TIME)
    fields = procedure.simulate(run, respondent)
    procedure.submit(run, fields, _ANY_TIME, places_held=lambda stratum: {})
