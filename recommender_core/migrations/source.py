"""Define what the loader gets from a study.toml of any format."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recommender_core.experiment.loaded_study import Study

CURRENT_FORMAT = 2
"""The format of study.toml that today's code writes and reads."""


@dataclass(frozen=True)
class StudySource:
    """A StudySource holds a study's settings in today's format, and the rules for reading them.

    The defaults are the rules of today's format. A translated study sets others where its settings
    alone cannot say how it has always run.
    """

    settings: dict[str, Any]
    """The content of study.toml in today's format. It has not been validated yet."""
    stored_format: int = CURRENT_FORMAT
    """The format of the file on disk."""
    rewrite: Callable[[Path, Study], list[Path]] | None = None
    """Rewrites a copy of the study's folder in today's format, and returns the changed files.

    It is None if the folder is in that format already.
    """
    fingerprinted_settings: Mapping[str, Any] | None = None
    """If given, the fingerprint covers these in place of the plan, the models and further files."""
    places: Mapping[str, str] = field(default_factory=dict)
    """For the start of a place in `settings`, its name in the file on disk. Messages use it."""
    implied_sections: Collection[str] = ()
    """The sections of `settings` that the researcher cannot edit, so no warning is about them."""
    questionnaires: Collection[str] = ()
    """The questionnaires to read first and in this order, whether or not a step asks them."""
    required_texts: Collection[str] = ()
    """The keys of the texts that the language files must have, although they have a default."""
    silent_texts: Collection[str] = ()
    """The keys of the texts that are not shown unless the language files have them."""
    halves_catalogue: bool = False
    """Whether a catalogue without the column `pool` is split into two pools."""
    reads_own_columns: bool = True
    """Whether further columns of the catalogue can name media, or must hold clear numbers."""
    accepts_flags_as_numbers: bool = False
    """Whether true or false in place of a number is only a warning in a questionnaire."""
