"""The error that every kind of bad input raises."""

from pathlib import Path

Finding = tuple[str, str]
"""A place in a file, and what is wrong there."""


class InputError(ValueError):
    """Input that the researcher must correct. The message names the cause and the cure."""

    def __init__(self, message: str, *, file: Path | str | None = None, place: str = "") -> None:
        self.message = message
        self.file = file
        self.place = place
        where = ", ".join(str(part) for part in (file, place) if part)
        super().__init__(f"{where}: {message}" if where else message)

    @property
    def problems(self) -> list["InputError"]:
        return [self]

    def located_in(self, folder: Path) -> "InputError":
        """With a relative path, for a document that others will read."""
        file = Path(self.file).relative_to(folder) if self.file else None
        return InputError(self.message, file=file, place=self.place)


class Objection(InputError):
    """A fault that bars a launch, although the study loads so that people midway can finish.

    It is never raised. It stands among a study's warnings, and `check` reports it as an error.
    """


class InputErrors(InputError):
    """Several problems found in one pass, so that all can be corrected at once."""

    def __init__(self, problems: list[InputError]) -> None:
        self._problems = [single for problem in problems for single in problem.problems]
        super().__init__("\n".join(map(str, self._problems)))

    @property
    def problems(self) -> list[InputError]:
        return self._problems
