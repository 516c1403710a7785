"""Test what all commands share: the help, the version, the start-up and the progress bars."""

import io
import logging
import re
import subprocess
import sys

import pytest

from recommender_core import __version__
from recommender_core.cli import PHASES, options
from recommender_core.files.reports.progress import with_progress
from tests.support.studies import ROOT


def test_the_help_lists_the_commands_by_phase(recstudy):
    text = re.sub(r"\x1b\[[0-9;]*m", "", recstudy("--help").out)
    headings_and_names = re.findall(r"^\W─ (.+?) ─|^│ ([a-z]+) ", text, re.M)
    listed = [heading or name for heading, name in headings_and_names]
    expected = ["Options"]
    for phase, commands in PHASES.items():
        expected += [phase, *commands]
    assert listed == expected
    usual_order = ["new", "check", "import", "train", "simulate", "recruit", "analyse", "share"]
    assert [name for name in listed if name in usual_order] == usual_order


@pytest.mark.parametrize("command", ["", "train", "recruit", "payments", "share"])
def test_the_help_shows_no_value_for_a_flag_and_no_python_type(recstudy, command):
    text = recstudy(*command.split(), "--help").out
    own_options = text[: text.rindex("-help")]  # typer adds --help itself, as the last option.
    assert "Options" in own_options and not re.search(r"<bool>|<list\[", own_options)


def test_the_version_is_that_of_the_package(recstudy):
    assert recstudy("--version") == (0, f"recstudy {__version__}\n", "")


def test_starting_imports_no_heavy_library():
    code = "import sys, recommender_core.cli as cli; cli.build_app(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"numpy", "pandas", "pydantic", "scipy", "matplotlib", "optuna"} & set(modules)


def test_one_call_leaves_no_option_to_the_next(studies, recstudy):
    assert "found 'x'" in recstudy("power", "jokes", "--sizes", "x").err
    assert "not 0.9" in recstudy("power", "jokes", "--alpha", 0.9).err
    assert "found 'y'" in recstudy("power", "jokes", "--sizes", "y").err


def test_a_missing_extra_says_how_to_get_it(recstudy, monkeypatch):
    monkeypatch.setattr(options, "find_spec", lambda module: None)
    assert '".[train]"' in recstudy("tune", "--choices", "any.csv").err
    assert '".[texts]"' in recstudy("train", "courses", "--texts").err
    assert '".[adjust]"' in recstudy("adjust", "any.csv", "--out", "unwritten").err


@pytest.mark.parametrize("force_colour", ["", "1"])
def test_a_log_gets_no_progress(capsys, monkeypatch, force_colour):
    monkeypatch.setenv("FORCE_COLOR", force_colour)
    assert list(with_progress(range(30), 30, "Counting")) == list(range(30))
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_a_progress_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(with_progress(range(30), 30, "Counting")) == list(range(30))
    out, err = capsys.readouterr()
    assert out == "" and "Counting" in err and "100%" in err


def test_long_commands_write_only_their_results_to_a_log(studies, recstudy):
    (studies / "courses" / "model.npz").unlink()
    simulated = recstudy("simulate", "courses", "--participants", 20, "--out", "pilot")
    assert (simulated.status, simulated.err) == (0, "")
    assert simulated.out.startswith("Wrote 20 simulated participants")

    # optuna has a log of its own, which may hold the stream of an earlier test.
    optuna_log = io.StringIO()
    handler = logging.StreamHandler(optuna_log)
    logging.getLogger("optuna").addHandler(handler)
    tuned = recstudy("tune", "--study", "courses", "--choices", "pilot", "--trials", 2)
    logging.getLogger("optuna").removeHandler(handler)
    assert (tuned.status, tuned.err, optuna_log.getvalue()) == (0, "", "")
