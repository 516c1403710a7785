"""Check that pages can draw all the markup and the images that a study's texts hold."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from recommender_core.errors import InputError, Objection
from recommender_core.experiment.content.images import IMAGES, image_fault
from recommender_core.experiment.content.markdown import MARKDOWN_KEYS, images_in
from recommender_core.experiment.content.styles import other_host_fault
from recommender_core.experiment.content.undrawn_markup import undrawn_markup

_STIMULI = ("text.body", "quiz.text")


class WrittenText(NamedTuple):
    """A WrittenText is one of the study's own texts, with the place where it stands."""

    text: str
    file: Path
    key: str
    role: str
    """A page asks for it by this key, which differs from `key` if a step words it for itself."""

    @property
    def is_markdown(self) -> bool:
        return bool(MARKDOWN_KEYS.fullmatch(self.role))

    @property
    def images(self) -> tuple[str, ...]:
        return images_in(self.text) if self.is_markdown else ()


def images_of_texts(written: Iterable[WrittenText], folder: Path) -> set[Path]:
    """Return the path, within the study's folder, of each usable image that the texts show."""
    names = {name for each in written for name in each.images}
    return {Path(IMAGES, name) for name in names if not image_fault(folder, name)}


def markup_findings(written: Iterable[WrittenText], folder: Path) -> Iterator[InputError]:
    """Yield an Objection to each text that would not look as it was meant to.

    A step's own stimulus that lacks its image is a plain InputError instead, which stops the
    study, since even someone who is midway must not get it like that.
    """
    for each in written:
        if message := undrawn_markup(each.text, is_markdown=each.is_markdown):
            yield Objection(message, file=each.file, place=each.key)
        is_stimulus = each.role in _STIMULI and each.key.startswith(("steps.", "quiz."))
        for name in each.images:
            if fault := other_host_fault(name, IMAGES) or image_fault(folder, name):
                kind = InputError if is_stimulus else Objection
                yield kind(fault, file=each.file, place=each.key)
