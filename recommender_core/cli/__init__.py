"""Define the `recstudy` command, whose subcommands follow the phases of a study.

Each phase has a module, and `PHASES` lists their commands. To add a command, write a function in
its phase's module and name it in `PHASES`. Import heavy libraries inside the function, so that
`recstudy --help` stays quick. `options` holds the options that several commands share.
"""

import functools
import gc
import inspect
import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
import typer.core
import typer.main

from recommender_core import __version__
from recommender_core.cli import analysing, designing, importing, recruiting, rehearsing, training
from recommender_core.errors import InputError
from recommender_core.files import results
from recommender_core.files.results import check_folder

PHASES: dict[str, dict[str, Callable[..., None] | typer.Typer]] = {
    "1. Design the study": {
        "init": designing.init,
        "new": designing.new,
        "language": designing.language,
        "check": designing.check,
    },
    "2. Train its models": {
        "import": importing.data_sets,
        "train": training.train,
        "tune": training.tune,
        "evaluate": training.evaluate,
    },
    "3. Rehearse it": {
        "preview": rehearsing.preview,
        "simulate": rehearsing.simulate,
        "power": rehearsing.power,
    },
    "4. Recruit and pay": {
        "recruit": recruiting.recruit,
        "payments": recruiting.payments,
    },
    "5. Analyse and publish": {
        "analyse": analysing.analyse,
        "adjust": analysing.adjust,
        "share": analysing.share,
    },
    "Maintain the project": {
        "schema": designing.schema,
        "upgrade": designing.upgrade,
    },
}
"""These are the headings of `recstudy --help`, each with its commands by name, in order."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command line and exit. Bad input gives a message and status 1, not a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A Windows pipe has no Greek letters.
    # Importing and drawing make many objects that stay, and Python's default searches them often.
    gc.set_threshold(20_000)
    try:
        _parser()(arguments, prog_name="recstudy")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


@functools.cache
def _parser() -> Callable[..., Any]:
    """Build the parser once, because typer inspects every command's signature to build it."""
    return typer.main.get_command(build_app())


def build_app() -> typer.Typer:
    """Return the typer application with every command of `PHASES`."""
    app = typer.Typer(
        cls=_GroupInPhaseOrder,
        callback=_global_options,
        help="Prepare, rehearse and analyse online experiments on recommender systems.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for phase, commands in PHASES.items():
        for name, command in commands.items():
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, rich_help_panel=phase)
            else:
                app.command(name, rich_help_panel=phase)(command)
    guard_results(app)
    return app


class _GroupInPhaseOrder(typer.core.TyperGroup):
    """This group lists its commands as `PHASES` does. typer would put `import` last."""

    def list_commands(self, ctx: Any) -> list[str]:
        names: list[str] = []
        for commands in PHASES.values():
            names.extend(commands)
        return names


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"recstudy {__version__}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            metavar="",
            callback=_print_version,
            is_eager=True,
            help="Show the version and exit.",
        ),
    ] = False,
) -> None:
    """Declare the options that stand before a command's name."""


def guard_results(app: typer.Typer, prefix: str = "") -> None:
    """Keep each command that has an `--out` from overwriting another command's results.

    `prefix` is the name of the enclosing group with a space, such as "import ".
    """
    for command in app.registered_commands:
        if command.callback and "out" in inspect.signature(command.callback).parameters:
            name = prefix + (command.name or command.callback.__name__)
            # A group outlives the app that it was added to, so it may be guarded already.
            command.callback = _guarded(inspect.unwrap(command.callback), name)
    for group in app.registered_groups:
        if group.typer_instance:
            guard_results(group.typer_instance, f"{prefix}{group.name} ")


def _guarded(command: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Wrap a command so that it checks its folder first, and its files are recorded as its own."""

    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        with results.written_by(name, arguments["out"]):
            if arguments["out"]:
                check_folder(arguments["out"])
            return command(**arguments)

    return run
