"""Change how oTree creates sessions: from the study as it is on disk, and only in the right room.

oTree reads its session configs once, so a session could start from a study that has since been
edited. And it puts any session into any room, whereas a study's room must take that study alone.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from otree import settings
from otree.database import db
from otree.room import ROOM_DICT
from otree.session import SESSION_CONFIGS_DICT, CreateSessionInvalidArgs, get_session_configs_dict

from study_pages.configs import is_study, session_configs
from study_pages.links import room_may_serve
from study_pages.otree_changes.patching import replace, require, wrap

_READERS_OF_CONFIGS = (
    "views.demo:DemoIndex.get",
    "views.admin:CreateSession.get",
    "views.room:RoomWithoutSession.get",
    "views.rest:RESTSessionConfigs.get",
    "views.rest:create_session",
    "session:create_session",
)
ConfigsByStudy = dict[str, dict[str, Any]]


def apply() -> None:
    # The REST module is imported first, or it would pick up the wrapped function by itself.
    require("views.rest:create_session")
    wrap("session:create_session", _with_room_checked)
    replace("views.rest:create_session", require("session:create_session"))
    wrap("cli.create_session:Command.handle", _with_room_checked_and_committed)
    wrap("models:Session.get_room", _with_missing_room_as_none)

    form_choices = require("views.admin:CreateSessionForm.session_config_choices")
    refresh = partial(_refresh_configs, _changes_in_settings(), form_choices)
    for target in _READERS_OF_CONFIGS:
        wrap(target, partial(_preceded_by, refresh))


# The right room


def _check_room(room_name: str, config_name: str) -> None:
    """Refuse a new session unless its room exists and may serve it."""
    if room_name not in ROOM_DICT:
        raise CreateSessionInvalidArgs(f"There is no such room. There are: {', '.join(ROOM_DICT)}.")
    if not room_may_serve(room_name, config_name):
        raise CreateSessionInvalidArgs(
            f"The room {room_name} serves only the study {room_name}. Use the other study's room."
        )


def _with_room_checked(original: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap oTree's `create_session`, so that it checks the room and keeps no refused session."""

    def create_session(session_config_name: str, **options: Any) -> Any:
        if options.get("room_name") is not None:
            _check_room(options["room_name"], session_config_name)
        if options.get("is_mturk") and is_study(SESSION_CONFIGS_DICT.get(session_config_name, {})):
            raise CreateSessionInvalidArgs("A study cannot run through oTree's MTurk pages.")
        try:
            return original(session_config_name, **options)
        except CreateSessionInvalidArgs:
            # oTree has deleted the half-made session, but the admin's socket would roll that back.
            db.commit()
            raise

    return create_session


def _with_room_checked_and_committed(original: Callable[..., None]) -> Callable[..., None]:
    """Wrap `otree create_session --room`, which fills the room by itself and never commits that."""

    def handle(command: Any, **options: Any) -> None:
        try:
            if options["room_name"]:
                _check_room(options["room_name"], options["session_config_name"])
            original(command, **options)
        except CreateSessionInvalidArgs as error:
            raise SystemExit(str(error)) from None
        db.commit()

    return handle


def _with_missing_room_as_none(original: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `Session.get_room`, which fails once a study's folder, and so its room, is gone."""

    def get_room(session: Any) -> Any:
        try:
            return original(session)
        except KeyError:
            return None

    return get_room


# Configs that follow the disk


def _changes_in_settings() -> ConfigsByStudy:
    """Return the entries of each study's config that the researcher's settings.py has changed."""
    defaults = {config["name"]: config for config in session_configs()}
    changes = {}
    for config in settings.SESSION_CONFIGS:
        name = config["name"]
        if name in defaults:
            unchanged = defaults[name].items()
            changes[name] = dict(entry for entry in config.items() if entry not in unchanged)
    return changes


def _refresh_configs(changes: ConfigsByStudy, form_choices: list[tuple[str, str]]) -> None:
    """Make the studies' configs again from their folders, and apply the researcher's `changes`."""
    fresh = []
    for config in session_configs():
        if config["name"] in changes:
            fresh.append(config | changes[config["name"]])
    # Both objects are changed in place, because oTree's modules hold references to them.
    SESSION_CONFIGS_DICT.update(get_session_configs_dict(fresh, settings.SESSION_CONFIG_DEFAULTS))
    form_choices[:] = [(name, each["display_name"]) for name, each in SESSION_CONFIGS_DICT.items()]


def _preceded_by(first: Callable[[], None], function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function`, so that `first` is called before it each time."""

    @wraps(function)
    def call_both(*arguments: Any, **options: Any) -> Any:
        first()
        return function(*arguments, **options)

    return call_both
