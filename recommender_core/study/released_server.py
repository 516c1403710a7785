"""TRANSITION"""

from pathlib import Path

from recommender_core.errors import InputError

TOO_OLD = ""


def has_released_server(folder: Path) -> bool:
    return False


def released_server_problems(folder: Path) -> list[InputError]:
    return []
