"""Hold the files that `train` or `evaluate` was given, and check that they suit the study."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from recommender_core.errors import InputError

_CHOICE_FLAGS = "--ratings FILE, --interactions FILE, --choices FILE, --vectors FILE or --texts"
_ALLOWED_PAIRS = (["--choices", "--vectors"], ["--choices", "--texts"])


@dataclass(frozen=True)
class DataSelection:
    """A DataSelection says which part of a table or of a pilot's export to use."""

    study: str | None = None
    sessions: Collection[str] = ()
    include_tests: bool = False
    leave_out: Collection[str] = ()
    scale: tuple[float, float] | None = None
    """A table's ratings lie on this scale. Numbers outside it stand for "not rated"."""

    @property
    def selects_people(self) -> bool:
        return bool(self.sessions or self.include_tests or self.leave_out)


@dataclass(frozen=True)
class Sources:
    """Sources holds the command line's options that say what to train on."""

    choices: Path | None = None
    ratings: Path | None = None
    interactions: Path | None = None
    vectors: Path | None = None
    text_model: str | None = None
    """A sentence model is named only if the catalogue's texts are to be used."""
    users: Path | None = None
    selection: DataSelection = field(default_factory=DataSelection)
    simulated: bool = False
    seed: int = 0

    def check(self, study: str, needs_choice_model: bool, needs_rating_model: bool) -> None:
        """Raise an InputError unless the files make the study's models, and every file is used."""
        given = {
            "--choices": self.choices,
            "--interactions": self.interactions,
            "--vectors": self.vectors,
            "--texts": self.text_model,
        }
        choice_flags = [flag for flag, value in given.items() if value]
        if not (needs_choice_model or needs_rating_model):
            raise InputError(f"No recommender of {study} needs a model, so it runs as it is.")
        if not needs_choice_model and (choice_flags or self.users or not self.ratings):
            raise InputError(f"{study} needs a rating model. Train it with --ratings FILE alone.")
        if not (choice_flags or self.ratings):
            raise InputError(f"{study} needs a choice model. Train it with {_CHOICE_FLAGS}.")
        if self.ratings and not needs_rating_model:
            choice_flags.append("--ratings")
        if len(choice_flags) > 1 and choice_flags not in _ALLOWED_PAIRS:
            raise InputError(
                f"{' and '.join(choice_flags)} cannot make one model. Give one of them; only "
                "--choices goes together with --vectors or with --texts."
            )
        if choice_flags in (["--vectors"], ["--texts"]):
            if self.users:
                raise InputError(
                    f"{choice_flags[0]} says nothing about people, so --users has no effect. Add a "
                    "pilot's --choices, or train from --ratings or --interactions."
                )
            if not self.ratings and self.selection.selects_people:
                raise InputError(
                    f"{choice_flags[0]} has no people to select. Remove --session, "
                    "--include-tests and --leave-out."
                )
