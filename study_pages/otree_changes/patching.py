"""Change oTree by name, so that the server stops if a name is gone.

A plain assignment would succeed and do nothing. A target is written `module:attribute.attribute`,
with the module's name inside the package otree, as in "models:Participant.set_label".
"""

import pkgutil
from collections.abc import Callable
from typing import Any

import otree

PINNED_VERSION = "6.0.15"


def check_version() -> None:
    """Exit unless the installed oTree is the one for which the changes were written."""
    if otree.__version__ != PINNED_VERSION:
        raise _wrong_otree_error(f"oTree {otree.__version__} is installed")


def require(target: str) -> Any:
    """Return the object that the target names, or exit if oTree has no such thing."""
    try:
        return pkgutil.resolve_name(f"otree.{target}")
    except (ImportError, AttributeError) as error:
        raise _wrong_otree_error(f"This oTree has no otree.{target}") from error


def replace(target: str, value: object) -> None:
    """Put `value` in the place of the target, which must exist."""
    require(target)
    module, _, path = target.partition(":")
    owner, _, name = path.rpartition(".")
    setattr(require(f"{module}:{owner}"), name, value)


def wrap(target: str, decorator: Callable[[Any], Any]) -> None:
    """Replace the target by what the decorator makes of it."""
    replace(target, decorator(require(target)))


def _wrong_otree_error(cause: str) -> SystemExit:
    return SystemExit(
        f"{cause}. recstudy changes the internals of oTree {PINNED_VERSION}, and could lose or "
        f"expose data on any other. Run: pip install --force-reinstall otree=={PINNED_VERSION}"
    )
