"""Define the settings with which a choice model is trained and de-biased."""

from typing import Literal

from pydantic import Field

from recommender_core.files.settings import Settings

Centre = Literal["midpoint", "population"]
MIN_FOLD_IN_PENALTY = 1e-3
MAX_PENALTY = 10_000
MAX_TUNING_SHARE = 0.5
PARITY = "parity"
"""This de-biasing method is learned in training. The others adjust a trained model's scores."""


class TrainingSettings(Settings):
    """The section [training] says how a choice model is fitted.

    Each penalty multiplies half the squared norm of its parameters, beside the summed loss.
    """

    dimensions: int = Field(32, ge=1, le=256)
    embedding_penalty: float = Field(7.0, gt=0, le=MAX_PENALTY)
    intercept_penalty: float = Field(2.0, gt=0, le=MAX_PENALTY)
    group_penalty: float = Field(1.0, gt=0, le=MAX_PENALTY)
    sharpening: float = Field(0.5, ge=0, le=2)
    """After the fit, this moves weight from weak dimensions to strong ones. 0 moves none."""
    tuning_share: float = Field(0.0, ge=0, le=MAX_TUNING_SHARE)
    """`tune` chose these values on this share of the users, whom `evaluate` never scores."""


class DebiasingSettings(Settings):
    """These settings are the third argument of a de-biasing method."""

    method: str = Field("deconfounding", pattern=r"^[a-z][a-z0-9_]*$", max_length=40)
    centre: Centre = "midpoint"
    fold_in_penalty: float | None = Field(None, ge=MIN_FOLD_IN_PENALTY, le=MAX_PENALTY)
    """The default is found in training, and makes new embeddings as long as trained ones."""


class ParitySettings(Settings):
    """These settings say what the method `parity` is trained for. Each such set gets its own fit.

    The method is this project's own, and not one of Krause et al. (2025). It fine-tunes the base
    model's item vectors and intercepts, through the fold-in, so that newcomers of both groups get
    the same mean scores. Its penalty is the non-parity of Yao and Huang (2017), item by item and
    squared. It uses the groups of the training users, and never a participant's.
    """

    strength: float = Field(1.0, gt=0)
    """This multiplies the penalty. It is no share of the method, and it cannot overshoot."""
    penalty: str | None = None
    """A researcher's own penalty, as "methods.py:NAME", takes the place of non-parity."""
    fold_in_penalty: float | None = None
    """Newcomers are folded in with this penalty. The default is the base model's."""

    def __str__(self) -> str:
        given = [f"{name} = {value}" for name, value in self if value is not None]
        return f"({', '.join(given)})"
