"""Test the workers that make calls to plug-ins, and the budget that counts those calls."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from recommender_core.files.catalogue import Catalogue, Item
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.plugins import workers
from recommender_core.models.plugins.budget import CallBudget, TooManyCalls, stand_in_remarks
from recommender_core.models.plugins.calls import NoteCall, ScoreCall
from recommender_core.models.plugins.functions import PluginFunction
from recommender_core.models.plugins.workers import WORKERS_VARIABLE, InWorkers
from recommender_core.models.random_draws import generator_for
from recommender_core.models.recommenders.participant import Profile

CATALOGUE = Catalogue([Item("a", {"": "Alpha"}), Item("b", {"": "Beta"})])
PLUGIN = """
import ctypes, os, re, socket, subprocess, sys, time
from pathlib import Path
HERE = Path(__file__).parents[1]
with (HERE / "loads").open("a") as log:
    log.write(".")
{top}

def meet(count):
    "Return only once so many calls are under way together."
    (HERE / f"here-{{os.getpid()}}").touch()
    while len(list(HERE.glob("here-*"))) < count:
        time.sleep(0.01)

def run(profile, items, context):
    (HERE / "pid").write_text(str(os.getpid()))
    print("This must not get among the replies.")
    exec(context.settings.get("do", ""))
    return context.settings.get("result") or [os.getpid(), len(context.catalogue.title("a"))]
"""


def plugin_in(folder, top=""):
    (folder / "plugins").mkdir(exist_ok=True)
    (folder / "plugins/mine.py").write_text(PLUGIN.format(top=top))
    return PluginFunction("plugins/mine.py:run", folder.resolve())


def call_to(function, seed=0, limit=60, language=None, **settings):
    inputs = function, Profile(), ("a", "b"), CATALOGUE, settings, generator_for(seed, ""), limit
    return NoteCall(*inputs, language) if language else ScoreCall(*inputs)


def scores(runner, call):
    return ScoreCall.scores_in(*runner.results([call])).astype(int).tolist()


def has_ended(pid):
    try:
        for _ in range(500):
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.02)
    except psutil.NoSuchProcess:
        return True
    return False


@pytest.fixture
def runner():
    with closing(InWorkers(patience=60)) as runner:
        yield runner


def test_a_call_that_hangs_or_crashes_harms_no_other(runner, tmp_path):
    function = plugin_in(tmp_path)
    runner.load(function)
    start_program = "(HERE / 'child').write_text(str(subprocess.Popen(['sleep', '60']).pid))"
    faults = {
        f"{start_program}; time.sleep(60)": "took longer than 0.5 s",
        "re.match('(a+)+b', 'a' * 99)": "took longer than 0.5 s",  # No other thread can run.
        "ctypes.string_at(0)": "ended without a result",
        "os._exit(0)": "ended without a result",
    }
    with ThreadPoolExecutor(1) as threads:
        wait = "(HERE / 'begun').touch()\nwhile not (HERE / 'go').exists(): time.sleep(0.01)"
        other = threads.submit(scores, runner, call_to(function, do=wait))
        while not (tmp_path / "begun").exists():
            time.sleep(0.01)
        for fault, message in faults.items():
            with pytest.raises(RecommenderError, match=message):
                scores(runner, call_to(function, do=fault, limit=0.5 if "0.5" in message else 60))
            assert has_ended(int((tmp_path / "pid").read_text()))
        (tmp_path / "go").touch()
        assert other.result()[1] == len("Alpha")
    assert has_ended(int((tmp_path / "child").read_text()))

    with pytest.raises(RecommenderError, match=r"mine.py, line 18: .*ZeroDivisionError"):
        scores(runner, call_to(function, do="1 / 0"))
    assert scores(runner, call_to(function)) == other.result()  # That worker is still in use.


@pytest.mark.parametrize(
    ("can_fork", "top", "calls", "loads"),
    [
        (True, "", 20, 1),
        (True, "held = open(__file__)", 2, 2),
        (False, "", 2, 2),  # This is how Windows and macOS work.
    ],
)
def test_calls_run_side_by_side(runner, tmp_path, monkeypatch, can_fork, top, calls, loads):
    if can_fork and not workers._CAN_FORK:
        pytest.skip("Workers are forked on Linux only.")
    monkeypatch.setattr(workers, "_CAN_FORK", can_fork)
    call = call_to(plugin_in(tmp_path, top), do=f"meet({calls})")
    with ThreadPoolExecutor(calls) as threads:
        processes = {pid for pid, _ in threads.map(scores, [runner] * calls, [call] * calls)}
    assert (len(processes), (tmp_path / "loads").read_text()) == (calls, "." * loads)
    runner.close()
    assert all(map(has_ended, processes))


def test_the_number_of_workers_can_be_limited(runner, tmp_path, monkeypatch):
    call = call_to(plugin_in(tmp_path), do="time.sleep(0.05)")
    monkeypatch.setenv(WORKERS_VARIABLE, "none")
    with pytest.raises(ValueError, match="whole number"):
        runner.load(call.function)
    monkeypatch.setenv(WORKERS_VARIABLE, "1")
    with ThreadPoolExecutor(4) as threads:
        assert len({pid for pid, _ in threads.map(scores, [runner] * 4, [call] * 4)}) == 1


def test_a_file_that_never_loads_is_stopped_and_may_be_mended(runner, tmp_path):
    function = plugin_in(tmp_path, "while True: pass")
    InWorkers(patience=0).load(function)
    with pytest.raises(RecommenderError, match=r"Loading this file took longer than 0\.2 s"):
        scores(runner, call_to(function, limit=0.2))
    with pytest.raises(RecommenderError, match=r"line 7: .*ModuleNotFoundError"):
        runner.load(plugin_in(tmp_path, "import no_such_package"))


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (["one"], "1 notes for 2 items"),
        ("ab", "returned 'ab'"),
        (["one", None], "None for the item `b`"),
        ({"b": "two"}, "no note for the item `a`"),
        (["a\0b", ""], r"the character '\\x00' for the item `a`"),
        (["", "\ud83d"], r"the character '\\ud83d' for the item `b`"),
        (["x" * 1001, ""], "1,001 characters"),
    ],
)
def test_unusable_notes_are_refused(tmp_path, result, message):
    with pytest.raises(RecommenderError, match=message):
        CallBudget().results([call_to(plugin_in(tmp_path), language="en", result=result)])


def test_notes_are_kept_as_a_page_shows_them(tmp_path):
    call = call_to(plugin_in(tmp_path), language="en", result={"b": " <b>\n  ü ", "a": ""})
    assert NoteCall.notes_in(*CallBudget().results([call])) == ["", "<b> ü"]


def test_every_input_is_part_of_the_digest(tmp_path):
    call = call_to(plugin_in(tmp_path), language="en")
    changes = {
        "function": replace(call.function, name="plugins/mine.py:other"),
        "profile": Profile(likes=("a",)),
        "items": ("b", "a"),
        "settings": {"weight": 1},
        "rng": generator_for(1, ""),
        "language": "de",
    }
    digests = {replace(call, **{name: value}).digest() for name, value in changes.items()}
    assert len(digests | {call.digest()}) == len(changes) + 1
    before = call.digest()
    CallBudget().results(
        [replace(call, settings={"do": "context.rng.random()", "result": ["", ""]})]
    )
    assert call.digest() == before == replace(call, time_limit=1).digest()


def rehearse(budget, function, people, **settings):
    for seed in range(people):
        budget.results([call_to(function, seed, **settings)] * 3)


def test_a_fast_local_plugin_has_no_limit(tmp_path):
    budget = CallBudget(people=800)
    rehearse(budget, plugin_in(tmp_path), 40)
    assert len(budget.tallies["plugins/mine.py:run"].seconds) == 120


@pytest.fixture
def connecting():
    """A statement that connects to a port of this test's own."""
    with socket.create_server(("127.0.0.1", 0), backlog=200) as listener:
        yield f"socket.create_connection({listener.getsockname()}).close()"


def test_paid_calls_stop_early_with_a_forecast(tmp_path, connecting):
    function = plugin_in(tmp_path)
    with pytest.raises(TooManyCalls, match=r"network.* after 6 calls.* about 2,400 calls"):
        rehearse(CallBudget(people=800), function, 800, do=connecting)
    with pytest.raises(TooManyCalls, match=r"after 60 calls.*--plugins real"):
        rehearse(CallBudget(), function, 800, do=connecting)
    with pytest.raises(TooManyCalls, match=r"is slow.* after 9 calls"):
        rehearse(CallBudget(people=800), function, 800, do="time.sleep(0.05)")
    rehearse(CallBudget(people=20), function, 20, do=connecting)
    rehearse(CallBudget("real", people=800), function, 21, do=connecting)


def test_stand_ins_make_no_call_and_are_named(tmp_path):
    function = plugin_in(tmp_path)
    with CallBudget("stand-in") as budget:
        budget.load(function)
        first, again, other = budget.results([call_to(function, seed) for seed in (1, 1, 2)])
        (notes,) = budget.results([call_to(function, language="en")])
        assert ["random scores" in remark for remark in stand_in_remarks()] == [True, False]
    assert first == again != other
    assert all("Stand-in" in note for note in json.loads(notes))
    assert not (tmp_path / "loads").exists() and not stand_in_remarks()
    assert scores(CallBudget("stand-in-notes"), call_to(function))[1] == len("Alpha")
