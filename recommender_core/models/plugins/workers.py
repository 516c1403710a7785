"""Make calls to plug-ins in other processes, which can be stopped when their time is up.

Each call has a worker to itself, so one that hangs or crashes harms no other. A worker that has
finished waits for the next call. On Linux, the first worker of a function makes no calls: the
others are forked from it, which takes milliseconds and little memory. Elsewhere, and if the plug-in
holds threads or open files, each worker starts afresh and loads the plug-in itself.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

from recommender_core.errors import InputError
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.plugins import worker_process
from recommender_core.models.plugins.calls import CallOutcome, PluginCall
from recommender_core.models.plugins.functions import PluginFunction
from recommender_core.models.plugins.runners import DirectRunner
from recommender_core.models.plugins.worker_process import FORK, ErrorReply, ReadyReply

WORKERS_VARIABLE = "RECSTUDY_PLUGIN_WORKERS"
"""This environment variable says how many calls one function may have under way."""
_MOST_WORKERS = 32
_CAN_FORK = sys.platform == "linux"
"""macOS has fork too, but its own libraries may crash in the copy."""
_IDLE_SECONDS = 300
"""So long after a rush, the workers that are idle are stopped, except for one."""
_SECONDS_AT_FULL_PRIORITY = 1.0
_LOW_PRIORITY = 19
_ONE_THREAD_EACH = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)
_CRASHED = (
    "The plug-in's process ended without a result. Its code crashed, or memory ran out. The "
    "lines that it last printed may say more."
)


class InWorkers(DirectRunner):
    """This runner hands each call to a worker, and waits for it. Threads may share it."""

    def __init__(self, patience: float = 5) -> None:
        """`load` waits so many seconds. If loading fails later than that, the calls say so."""
        self._patience = patience

    def load(self, function: PluginFunction) -> None:
        most_workers()
        _pool_of(function, as_on_disk=True).start(self._patience)

    def make(self, call: PluginCall) -> CallOutcome:
        try:
            return _pool_of(call.function).make(call)
        except OSError as error:
            message = f"No process could be started for the plug-in: {error}."
            raise RecommenderError(message, file=call.function.file) from error

    def close(self) -> None:
        """Stop all of this process's workers, each as soon as it is idle."""
        with _pools_lock:
            while _pools:
                _pools.popitem()[1].close()


def most_workers() -> int:
    """Return how many calls to one function may run at once. Further ones wait their turn."""
    written = os.environ.get(WORKERS_VARIABLE) or str(_MOST_WORKERS)
    if not written.isdecimal() or int(written) < 1:
        raise InputError(f"{WORKERS_VARIABLE} must be a whole number from 1, not {written!r:.40}.")
    return int(written)


class _Worker:
    """A _Worker is this process's handle on one worker process."""

    def __init__(
        self,
        function: PluginFunction,
        requests: IO[bytes],
        replies: IO[bytes],
        process: subprocess.Popen[bytes] | None = None,
        fork_socket: socket.socket | None = None,
    ) -> None:
        """A worker that was forked has no `process`, because it is no child of this one."""
        self.started_at = time.monotonic()
        self.has_ended = False
        self.can_fork = False
        self._function = function
        self._requests = requests
        self._process = process
        self._process_id = process.pid if process else None
        self._fork_socket = fork_socket
        self._catalogue: Catalogue | None = None
        self._replies: SimpleQueue[CallOutcome | ErrorReply] = SimpleQueue()
        self._loading_is_over = threading.Event()
        self._loading_error: ErrorReply | None = None
        threading.Thread(target=self._read, args=(replies,), daemon=True).start()

    @classmethod
    def start(cls, function: PluginFunction) -> Self:
        """Start a new Python, which loads the function. This does not wait for that."""
        command = [sys.executable, "-P", "-u", "-c"]
        command.append(f"from {worker_process.__name__} import main; main()")
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        options: dict[str, Any] = {
            "env": _ONE_THREAD_EACH | os.environ | {"PYTHONPATH": search_path},
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
        }
        if sys.platform == "win32":
            options["creationflags"] = subprocess.BELOW_NORMAL_PRIORITY_CLASS
        else:
            options["process_group"] = 0  # So the programs that it starts can be stopped with it.
        own_end = None
        if _CAN_FORK:
            own_end, other_end = socket.socketpair()
            with other_end:
                number = other_end.fileno()
                process = subprocess.Popen([*command, str(number)], pass_fds=[number], **options)
        else:
            process = subprocess.Popen(command, **options)
        assert process.stdin and process.stdout
        worker = cls(function, process.stdin, process.stdout, process, own_end)
        worker._send(function)
        return worker

    def fork(self, catalogue: Catalogue) -> Self:
        """Return a copy of this worker. Only one thread at a time may ask for one."""
        assert sys.platform == "linux" and self._fork_socket
        self._send_catalogue(catalogue)
        (its_requests, requests), (replies, its_replies) = os.pipe(), os.pipe()
        copy = type(self)(self._function, os.fdopen(requests, "wb"), os.fdopen(replies, "rb"))
        copy._catalogue = catalogue
        try:
            socket.send_fds(self._fork_socket, [b"."], [its_requests, its_replies])
        finally:
            os.close(its_requests)
            os.close(its_replies)
        self._send(FORK)
        return copy

    def has_loaded(self, seconds: float) -> bool:
        """Wait at most so long for the function to be loaded. Raise an error if that has failed."""
        is_over = self._loading_is_over.wait(seconds)
        if self._loading_error:
            raise _as_error(self._loading_error)
        return is_over

    def wait_until_loaded(self, time_limit: float) -> None:
        """Wait for the function to be loaded, or else stop the worker and raise an error."""
        if not self.has_loaded(time_limit):
            self._loading_error = self._too_slow("Loading this file", time_limit)
            self.stop()
            raise _as_error(self._loading_error)

    def make(self, call: PluginCall) -> CallOutcome:
        """Have the worker make the call, and stop it if the call's time runs out."""
        self._send_catalogue(call.catalogue)
        self._send(replace(call, catalogue=Catalogue([])))
        at_full_priority = min(_SECONDS_AT_FULL_PRIORITY, call.time_limit)
        reply = self._next_reply(at_full_priority)
        if reply is None:
            self._lower_priority()
            reply = self._next_reply(call.time_limit - at_full_priority)
        if reply is None:
            self.stop()
            reply = self._too_slow("The plug-in", call.time_limit)
        if isinstance(reply, ErrorReply):
            raise _as_error(reply)
        return reply

    def stop(self) -> None:
        """Kill the worker, with any programs that its plug-in has started."""
        if self.has_ended:
            return
        self.has_ended = True
        with suppress(OSError):
            if sys.platform == "win32":
                assert self._process
                self._process.kill()
            elif self._process_id:
                os.killpg(self._process_id, signal.SIGKILL)
        with suppress(OSError):
            self._requests.close()

    def _lower_priority(self) -> None:
        """Let the server and the quick calls go first, in case this one keeps a core busy."""
        if sys.platform != "win32" and self._process_id:
            with suppress(OSError):
                os.setpriority(os.PRIO_PGRP, self._process_id, _LOW_PRIORITY)
                if sys.platform == "linux":  # Only this makes it give way at once.
                    os.sched_setscheduler(self._process_id, os.SCHED_IDLE, os.sched_param(0))

    def _too_slow(self, what: str, time_limit: float) -> ErrorReply:
        cure = "Make it faster, or raise `plugin_seconds` under [recommending]."
        message = f"{what} took longer than {time_limit:g} s, and was stopped. {cure}"
        return ErrorReply(message, self._function.file, "")

    def _send_catalogue(self, catalogue: Catalogue) -> None:
        if catalogue is not self._catalogue:
            self._send(catalogue)
            self._catalogue = catalogue

    def _send(self, request: object) -> None:
        content = pickle.dumps(request)
        # If the worker has ended, `_read` reports that.
        with suppress(OSError, ValueError):
            self._requests.write(content)
            self._requests.flush()

    def _next_reply(self, seconds: float) -> CallOutcome | ErrorReply | None:
        try:
            return self._replies.get(timeout=seconds)
        except Empty:
            return None

    def _read(self, replies: IO[bytes]) -> None:
        """Pass on the worker's replies until it ends. This runs in a thread of its own."""
        last_reply = ErrorReply(_CRASHED, self._function.file, "")
        with replies, suppress(EOFError, OSError, pickle.UnpicklingError):
            first_reply = pickle.load(replies)
            if isinstance(first_reply, ReadyReply):
                self._process_id, self.can_fork = first_reply
                self._loading_is_over.set()
                while True:
                    self._replies.put(pickle.load(replies))
            last_reply = first_reply
        self.stop()
        if not self._loading_is_over.is_set():
            self._loading_error = self._loading_error or last_reply
            self._loading_is_over.set()
        self._replies.put(last_reply)
        if self._fork_socket:
            self._fork_socket.close()
        if self._process:
            self._process.wait()


def _as_error(reply: ErrorReply) -> RecommenderError:
    return RecommenderError(reply.message, file=reply.file, place=reply.place)


class _Pool:
    """A _Pool holds the workers of one function, for one state of its files."""

    def __init__(self, function: PluginFunction) -> None:
        self.file_states = function.file_states()
        self._function = function
        self._lock = threading.Lock()
        self._places = threading.Semaphore(most_workers())
        # Starting a Python keeps a core busy for about a second.
        self._fresh_starts = threading.Semaphore(os.cpu_count() or 1)
        self._first: _Worker | None = None
        self._may_fork = True
        self._idle: list[_Worker] = []
        self._tidying: threading.Timer | None = None
        self._is_closed = False

    def start(self, patience: float) -> None:
        """Start the first worker, so that it is ready for the first call."""
        if first := self._first_worker():
            # A study asks for one function several times, and should wait for it only once.
            first.has_loaded(max(first.started_at + patience - time.monotonic(), 0))

    def make(self, call: PluginCall) -> CallOutcome:
        with self._places:
            worker = self._idle_worker() or self._new_worker(call)
            try:
                return worker.make(call)
            finally:
                self._take_back(worker)

    def close(self) -> None:
        """Stop the workers that are idle, and each of the others once it has finished."""
        self._is_closed = True
        self._stop_idle_workers()

    def _first_worker(self) -> _Worker | None:
        """Return the worker to fork from, or None once it is known that there can be none."""
        with self._lock:
            if self._may_fork and (self._first is None or self._first.has_ended):
                self._first = _Worker.start(self._function)
            return self._first

    def _new_worker(self, call: PluginCall) -> _Worker:
        if first := self._first_worker():
            first.wait_until_loaded(call.time_limit)
            with self._lock:
                if not first.can_fork and first is self._first:
                    self._first, self._may_fork = None, False
                    return first
                copy = first.fork(call.catalogue) if first.can_fork else None
            if copy:
                copy.wait_until_loaded(call.time_limit)
                return copy
        with self._fresh_starts:
            worker = self._idle_worker() or _Worker.start(self._function)
            worker.wait_until_loaded(call.time_limit)
            return worker

    def _idle_worker(self) -> _Worker | None:
        with self._lock:
            self._idle = [worker for worker in self._idle if not worker.has_ended]
            return self._idle.pop() if self._idle else None

    def _take_back(self, worker: _Worker) -> None:
        with self._lock:
            self._idle.append(worker)
            if len(self._idle) > 1 and self._tidying is None:
                self._tidying = threading.Timer(_IDLE_SECONDS, self._stop_idle_workers)
                self._tidying.daemon = True
                self._tidying.start()
        if self._is_closed:
            self._stop_idle_workers()

    def _stop_idle_workers(self) -> None:
        with self._lock:
            self._tidying = None
            while len(self._idle) > (0 if self._is_closed else 1):
                self._idle.pop(0).stop()
            if self._is_closed and self._first:
                self._first.stop()


_pools: dict[PluginFunction, _Pool] = {}
_pools_lock = threading.Lock()


def _pool_of(function: PluginFunction, *, as_on_disk: bool = False) -> _Pool:
    """Return the function's pool. With `as_on_disk`, an edit to its files gives it a new one."""
    with _pools_lock:
        pool = _pools.get(function)
        if pool and as_on_disk and pool.file_states != function.file_states():
            pool.close()
            pool = None
        if pool is None:
            pool = _pools[function] = _Pool(function)
        return pool
