"""The files that `train` was given, and whether they suit the study."""

from dataclasses import dataclass, field
from pathlib import Path

from recommender_core.errors import InputError
from recommender_core.tools.training.inputs import Selection

_CHOICE_FLAGS = "--ratings FILE, --interactions FILE, --choices FILE, --vectors FILE or --texts"


@dataclass(frozen=True)
class Sources:
    choices: Path | None = None
    ratings: Path | None = None
    interactions: Path | None = None
    vectors: Path | None = None
    text_model: str | None = None
    """Given if the catalogue's texts are to be used."""
    users: Path | None = None
    selection: Selection = field(default_factory=Selection)
    simulated: bool = False
    seed: int = 0

    def check(self, study: str, choice_model: bool, rating_model: bool) -> None:
        """Every file must be used, and by one model in one way."""
        given = {
            "--choices": self.choices,
            "--interactions": self.interactions,
            "--vectors": self.vectors,
            "--texts": self.text_model,
        }
        for_choices = [flag for flag, value in given.items() if value]
        if not (choice_model or rating_model):
            raise InputError(f"No recommender of {study} needs a model, so it runs as it is.")
        if not choice_model and (for_choices or self.users or not self.ratings):
            raise InputError(f"{study} needs a rating model. Train it with --ratings FILE alone.")
        if not (for_choices or self.ratings):
            raise InputError(f"{study} needs a choice model. Train it with {_CHOICE_FLAGS}.")
        if self.ratings and not rating_model:
            for_choices.append("--ratings")
        pairs = (["--choices", "--vectors"], ["--choices", "--texts"])
        if len(for_choices) > 1 and for_choices not in pairs:
            raise InputError(
                f"{' and '.join(for_choices)} cannot make one model. Give one of them; only "
                "--choices goes together with --vectors or with --texts."
            )
        if for_choices in (["--vectors"], ["--texts"]):
            if self.users:
                raise InputError(
                    f"{for_choices[0]} says nothing about people, so --users has no effect. Add a "
                    "pilot's --choices, or train from --ratings or --interactions."
                )
            if not self.ratings and self.selection.is_given:
                raise InputError(
                    f"{for_choices[0]} has no people to select. Remove --session, "
                    "--include-tests and --leave-out."
                )
