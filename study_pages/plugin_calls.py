"""Make a participant's calls to plug-ins outside oTree's lock, and store each result once.

A request that needs a result which is not stored starts a *job*, and ends with PluginPending. The
job's thread waits for a worker process, and then takes the lock to store the result. A later
request prepares the page again from its start, and this time finds the result. So a screen needs
no code for waiting, and a restart loses only the calls that were under way.
"""

import asyncio
import hashlib
import logging
import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

import sqlalchemy as sql
from otree import middleware as otree_middleware
from otree.database import session_scope

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE
from recommender_core.experiment.run import Run
from recommender_core.models.own_code import PluginPending, RecommenderError
from recommender_core.models.plugins.calls import PluginCall
from recommender_core.models.plugins.functions import PluginFunction
from recommender_core.models.plugins.runners import PluginRunner, plugins_run_by
from recommender_core.models.plugins.workers import InWorkers
from study_pages import storage
from study_pages.tables import PLUGIN_RESULTS
from study_pages.versions.in_database import folder_as_served

EVENT_LOOP: ContextVar[asyncio.AbstractEventLoop] = ContextVar("event_loop")
"""`waiting` sets this for each request, since a page's code runs in another thread."""
_RETRY_AFTER_SECONDS = (0, 10, 30, 60)
"""So long after its first, second, third and any later failure, a job may be started again."""
_WORKERS = InWorkers(patience=0)
_result = PLUGIN_RESULTS.c
_FIND_RESULTS = (
    sql.select([_result.result]).where(_result.job == sql.bindparam("key")).order_by(_result.id)
)
_INSERT_RESULTS = PLUGIN_RESULTS.insert()
_DELETE_RESULTS = PLUGIN_RESULTS.delete().where(_result.participant_id == sql.bindparam("owner"))


@dataclass
class _Job:
    """A _Job is the calls whose results one participant is waiting for."""

    participant: str
    key: str
    """This is a hash of the participant's code and all of the calls' inputs."""
    calls: Sequence[PluginCall]
    procedure: Procedure
    is_over: asyncio.Event = field(default_factory=asyncio.Event)
    waiting_page: str | None = None
    """If this HTML is set, it can be sent without the lock for as long as the job lasts."""


@dataclass
class _Failure:
    """A _Failure is why a job failed when it last ran, and when it may run again."""

    message: str
    times: int
    retry_at: float
    is_reported: bool = False


# Both are by participant code, and change only under oTree's lock.
_jobs: dict[str, _Job] = {}
_failures: dict[str, dict[str, _Failure]] = {}


def outside_the_lock(run: Run, procedure: Procedure) -> AbstractContextManager[None]:
    """Within this block, a plug-in's result is the stored one, or else PluginPending is raised."""
    return plugins_run_by(_StoredResults(run.person.participant, procedure))


def is_waiting(participant_code: str) -> bool:
    """Say whether a plug-in is at work for this participant."""
    return participant_code in _jobs


def keep_waiting_page(participant_code: str, html: str) -> None:
    """Keep the waiting page of a participant who is waiting, until their job ends."""
    _jobs[participant_code].waiting_page = html


def kept_waiting_page(participant_code: str) -> str | None:
    job = _jobs.get(participant_code)
    return job.waiting_page if job else None


async def wait_for_plugin(participant_code: str, seconds: float | None) -> bool:
    """Wait at most so long for the participant's job to end. Return whether none is under way."""
    if job := _jobs.get(participant_code):
        with suppress(TimeoutError):
            await asyncio.wait_for(job.is_over.wait(), seconds)
        return job.is_over.is_set()
    return True


def forget_results(participant_id: int, participant_code: str) -> None:
    """Delete what plug-ins returned for someone who has left. What they saw is stored elsewhere."""
    storage.execute(_DELETE_RESULTS, {"owner": participant_id})
    _failures.pop(participant_code, None)


class _StoredResults(PluginRunner):
    """This runner serves one request of one participant. It never waits for a plug-in."""

    def __init__(self, participant_code: str, procedure: Procedure) -> None:
        self._participant = participant_code
        self._procedure = procedure

    def load(self, function: PluginFunction) -> None:
        _WORKERS.load(function)

    def results(self, calls: Sequence[PluginCall]) -> list[bytes]:
        inputs = f"{self._participant} {self._procedure.study.fingerprint}".encode()
        key = hashlib.sha256(b"".join([inputs, *(call.digest() for call in calls)])).hexdigest()
        if stored := storage.execute(_FIND_RESULTS, {"key": key}).fetchall():
            return [bytes(row.result) for row in stored]
        failure = _failures.get(self._participant, {}).get(key)
        if failure and not (failure.is_reported and time.monotonic() >= failure.retry_at):
            failure.is_reported = True
            raise RecommenderError(failure.message)
        # A person has one job at a time. So of a slider's moves meanwhile, only the last is asked.
        if not is_waiting(self._participant):
            self._start_job(key, calls)
        raise PluginPending

    def _start_job(self, key: str, calls: Sequence[PluginCall]) -> None:
        try:
            folder = folder_as_served(self._procedure.study).resolve()
        except (InputError, OSError) as error:
            raise RecommenderError(f"The plug-in's files cannot be read. {error}") from error
        calls = [replace(call, function=replace(call.function, folder=folder)) for call in calls]
        job = _Job(self._participant, key, calls, self._procedure)
        threading.Thread(target=_work, args=(job, EVENT_LOOP.get()), daemon=True).start()
        _jobs[job.participant] = job


def _work(job: _Job, loop: asyncio.AbstractEventLoop) -> None:
    """Wait for the job's results, and hand them to the server's loop. This has its own thread."""
    outcome: list[bytes] | str
    try:
        outcome = _WORKERS.results(job.calls)
    except Exception as error:  # Whatever it is, the participant must not wait for ever.
        outcome = str(error) if isinstance(error, InputError) else repr(error)
    asyncio.run_coroutine_threadsafe(_finish(job, outcome), loop)


async def _finish(job: _Job, outcome: list[bytes] | str) -> None:
    """Store a job's results, or else the message of its failure, and wake those who wait."""
    async with otree_middleware.lock2:
        try:
            with session_scope():
                _store(job, outcome)
        except Exception as error:
            logging.getLogger(__name__).exception("A plug-in's outcome could not be stored.")
            _note_failure(job, f"The plug-in's outcome could not be stored: {error!r:.200}")
        finally:
            del _jobs[job.participant]
            job.is_over.set()


def _store(job: _Job, outcome: list[bytes] | str) -> None:
    stored = storage.row_of_participant(job.participant)
    if stored is None or stored["status"] != ACTIVE:
        return  # They have been erased meanwhile, or their session has been deleted.
    owner = stored["participant_id"]
    if isinstance(outcome, list):
        rows = [{"participant_id": owner, "job": job.key, "result": result} for result in outcome]
        storage.execute(_INSERT_RESULTS, rows)
        return
    _note_failure(job, outcome)
    # The Report tab should tell of the failure even if the person has closed their browser.
    run = storage.run_from(stored)
    if not job.procedure.is_prepared(run):
        run.memory.failure = outcome
        storage.save_page(run, [], owner)


def _note_failure(job: _Job, message: str) -> None:
    """Remember a failure, so that repeated reloads do not each call a paid service."""
    failures = _failures.setdefault(job.participant, {})
    times = failures[job.key].times + 1 if job.key in failures else 1
    delay = _RETRY_AFTER_SECONDS[min(times, len(_RETRY_AFTER_SECONDS)) - 1]
    failures[job.key] = _Failure(message, times, time.monotonic() + delay)
