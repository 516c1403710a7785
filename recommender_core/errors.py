"""Define the errors that bad input raises, and suggest the name that a researcher meant."""

import difflib
from collections.abc import Iterable
from pathlib import Path

Finding = tuple[str, str]
"""A Finding is a place in a file, and a message that says what is wrong there."""


class InputError(ValueError):
    """The researcher gave input that they must correct.

    The message names the cause and the cure. `place` is a line, a column or a key in `file`.
    """

    def __init__(self, message: str, *, file: Path | str | None = None, place: str = "") -> None:
        self.message = message
        self.file = file
        self.place = place
        where = ", ".join(str(part) for part in (file, place) if part)
        super().__init__(f"{where}: {message}" if where else message)

    @property
    def problems(self) -> list["InputError"]:
        """Return each single problem, so that callers treat one error and several alike."""
        return [self]

    def located_in(self, folder: Path) -> "InputError":
        """Return this error with its path relative to `folder`, for a document that others read."""
        file = Path(self.file).relative_to(folder) if self.file else None
        return InputError(self.message, file=file, place=self.place)


class Objection(InputError):
    """An Objection bars a launch, but lets the study load so that people midway can finish.

    It is never raised. It stands among a study's warnings, and `check` reports it as an error.
    """


class InputErrors(InputError):
    """Several problems are raised together, so that all can be mended at once."""

    def __init__(self, problems: list[InputError]) -> None:
        self._problems: list[InputError] = []
        for problem in problems:
            self._problems += problem.problems
        super().__init__("\n".join(map(str, self._problems)))

    @property
    def problems(self) -> list[InputError]:
        return self._problems


def nearest_name(written: str, valid: Iterable[str], *, however_far: bool = False) -> str | None:
    """Return the valid name that was probably meant, for a message that asks "Did you mean …?".

    Case is ignored. The result is None if no name is similar, unless `however_far` is set.
    """
    by_lower_case = {name.lower(): name for name in valid}
    least_similarity = 0 if however_far else 0.6
    matches = difflib.get_close_matches(written.lower(), by_lower_case, 1, least_similarity)
    return by_lower_case[matches[0]] if matches else None
