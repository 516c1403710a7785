"""Check the settings of the method `parity`, and whether a model was trained for them.

Nothing here needs torch. The training itself is in `models/fitting/parity.py`.
"""

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.models.choice.methods_file import METHODS_FILE, digest_of, find_definition
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.choice.settings import PARITY, ParitySettings

_ARGUMENTS_OF_A_METHOD = 3


def penalty_name(penalty: str, folder: Path) -> str:
    """Return the NAME in "methods.py:NAME", or raise an InputError if the file lacks it."""
    match = re.fullmatch(rf"{re.escape(METHODS_FILE)}:(\w+)", penalty)
    if not match:
        raise InputError(f'Write "{METHODS_FILE}:NAME", with the name of your function.')
    name = match[1]
    if find_definition(name, folder / METHODS_FILE) is None:
        raise InputError(f"Define `{name}(scores, sign)` in {METHODS_FILE}, beside study.toml.")
    return name


def refuse_own_method_of_this_name(folder: Path) -> None:
    """Raise an InputError if the built-in method would take the place of the researcher's own."""
    own = find_definition(PARITY, folder / METHODS_FILE)
    if isinstance(own, ast.FunctionDef) and len(own.args.args) == _ARGUMENTS_OF_A_METHOD:
        raise InputError(
            f"`{PARITY}` is a built-in method, and {METHODS_FILE} defines one of that name too. "
            "Rename your function, and give its new name here."
        )


def penalty_digest(settings: ParitySettings, folder: Path) -> str:
    """Return a hash of the file that holds an own penalty. The built-in penalty has none."""
    file = folder / METHODS_FILE
    return digest_of(file) if settings.penalty and file.is_file() else ""


def why_not_trained(
    model: ChoiceModel, settings: ParitySettings, pool: Sequence[str], folder: Path
) -> str | None:
    """Say why the model cannot serve `parity` with these settings, or return None if it can."""
    fit = model.parity.get(settings)
    if fit is None and not model.parity:
        cause = "The model was not trained for the method `parity`"
    elif fit is None:
        trained = " and for ".join(map(str, model.parity))
        cause = f"The model's `parity` was trained for {trained}, and not for {settings}"
    elif fit.penalty_digest != penalty_digest(settings, folder):
        cause = f"{METHODS_FILE} has changed since the model was trained with its penalty"
    elif added := sorted(set(pool) - set(fit.pool)):
        cause = f"`{added[0]}` was not in the recommendation pool when `parity` was trained"
    else:
        return None
    return f"{cause}. Run `recstudy train` again, on data with the users' groups."
