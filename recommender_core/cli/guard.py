"""Every command with --out runs under the guard that keeps other commands' results."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import typer

from recommender_core.files import results
from recommender_core.files.project import check_folder


def guard_results(app: typer.Typer, prefix: str = "") -> None:
    for command in app.registered_commands:
        if command.callback and "out" in inspect.signature(command.callback).parameters:
            name = prefix + (command.name or command.callback.__name__)
            command.callback = _guarded(inspect.unwrap(command.callback), name)
    for group in app.registered_groups:
        if group.typer_instance:
            guard_results(group.typer_instance, f"{prefix}{group.name} ")


def _guarded(command: Callable[..., Any], name: str) -> Callable[..., Any]:
    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        with results.written_by(name, arguments["out"]):
            if arguments["out"]:
                check_folder(arguments["out"])
            return command(**arguments)

    return run
