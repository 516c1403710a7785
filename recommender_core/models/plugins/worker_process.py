"""This is the program of a worker, which loads one plug-in and then makes calls to it in turn.

`workers.py` starts it, and sends it pickled requests. The first is a PluginFunction. Then come:

    a Catalogue   Keep it for the calls that follow.
    a PluginCall  Make it, and reply with its CallOutcome.
    FORK          Make a copy of this process, which serves the pipes that come over a socket.

A fault of the plug-in is sent back as an ErrorReply.
"""

import faulthandler
import gc
import os
import pickle
import signal
import socket
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, NoReturn

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.plugins.calls import read_only_copy
from recommender_core.models.plugins.functions import LoadedFunction

FORK = "fork"
_LONGEST_LOADING = 1000
"""These seconds exceed any time limit that a study can set."""
_GRACE_SECONDS = 5


class ReadyReply(NamedTuple):
    """A worker sends this once it has the plug-in loaded."""

    process_id: int
    can_fork: bool


class ErrorReply(NamedTuple):
    """An ErrorReply holds the parts of an InputError."""

    message: str
    file: Path | str | None
    place: str


class _Pipes:
    """_Pipes connect a worker to the process that started it, and end it when that one goes."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.descriptors = incoming, outgoing
        self._incoming, self._outgoing = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")
        self._requests: SimpleQueue[Any] = SimpleQueue()
        # A thread reads them, so that their end is noticed during a call too.
        threading.Thread(target=self._read, daemon=True).start()

    def next_request(self) -> Any:
        return self._requests.get()

    def reply(self, message: object) -> None:
        pickle.dump(message, self._outgoing)
        self._outgoing.flush()

    def _read(self) -> None:
        try:
            while True:
                self._requests.put(pickle.load(self._incoming))
        finally:
            _end()


def main() -> None:
    """Load the plug-in, and serve. On Linux, the one argument is the socket for FORK."""
    descriptors = os.dup(0), os.dup(1)
    # What a plug-in prints goes to the log, and must not get among the replies.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    pipes = _Pipes(*descriptors)
    faulthandler.enable()
    fork_socket = socket.socket(fileno=int(sys.argv[1])) if sys.argv[1:] else None
    function = pipes.next_request()
    try:
        with _ending_after(_LONGEST_LOADING):
            before = _threads_and_open_files() if fork_socket else None
            loaded = function.load()
            # Copies would lack the plug-in's threads, and share its connections and open files.
            can_fork = fork_socket is not None and _threads_and_open_files() == before
    except InputError as error:
        pipes.reply(ErrorReply(error.message, error.file, error.place))
        _end()
    pipes.reply(ReadyReply(os.getpid(), can_fork))
    _serve(pipes, loaded, Catalogue([]), fork_socket)


def _serve(
    pipes: _Pipes, loaded: LoadedFunction, catalogue: Catalogue, fork_socket: socket.socket | None
) -> NoReturn:
    while True:
        request = pipes.next_request()
        if isinstance(request, Catalogue):
            catalogue = request
            read_only_copy(catalogue)  # It is made now, so that all forks share it.
        elif request == FORK:
            assert fork_socket is not None
            _fork(pipes, loaded, catalogue, fork_socket)
        else:
            try:
                with _ending_after(request.time_limit + _GRACE_SECONDS):
                    pipes.reply(replace(request, catalogue=catalogue).make(loaded))
            except InputError as error:
                pipes.reply(ErrorReply(error.message, error.file, error.place))


def _fork(
    pipes: _Pipes, loaded: LoadedFunction, catalogue: Catalogue, fork_socket: socket.socket
) -> None:
    """Start a copy of this process. It is ready at once, and shares most of this one's memory."""
    assert sys.platform == "linux"
    _, descriptors, _, _ = socket.recv_fds(fork_socket, 1, 2)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nobody waits for the copies to end.
    gc.freeze()  # The collector would write to every object, and so end the sharing.
    # Python warns of the thread that reads the pipe, which holds nothing that the copy needs.
    with warnings.catch_warnings(action="ignore"):
        is_copy = os.fork() == 0
    for descriptor in (*pipes.descriptors, fork_socket.detach()) if is_copy else descriptors:
        os.close(descriptor)
    if not is_copy:
        return
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        np.random.seed()  # Otherwise all copies would draw the same from numpy's own generator.
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        own_pipes = _Pipes(*descriptors)
        own_pipes.reply(ReadyReply(os.getpid(), can_fork=False))
        _serve(own_pipes, loaded, catalogue, None)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def _threads_and_open_files() -> tuple[int, int]:
    process = Path("/proc/self")
    return len(list((process / "task").iterdir())), len(list((process / "fd").iterdir()))


@contextmanager
def _ending_after(seconds: float) -> Iterator[None]:
    """End this process if the block takes longer, even if it keeps Python's threads from running.

    Normally the server stops a worker first. This is for one whose server has been killed.
    """
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _end() -> NoReturn:
    """End this process at once, with any programs that the plug-in has started."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)
