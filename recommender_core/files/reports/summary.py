"""Define what a report can say on its first screen, above all of its sections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Headline:
    """A Headline is one result in a sentence, with its verdict."""

    title: str
    verdict: str
    holds: bool
    sentence: str
    anchor: str
    """The title links to the subsection that was given this anchor."""


@dataclass(frozen=True)
class Summary:
    """A Summary tells a report's result. The report's sections then fold away below it."""

    heading: str
    text: str = ""
    """This stands under the heading, before any headline."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """These say what the study was, each after a word or two such as "Participants"."""
    caveats: Sequence[str] = ()
    """These follow the report's warnings. They limit the reading, though nothing went wrong."""
    headlines: Sequence[Headline] = ()
    footnote: str = ""
    figure: bytes | None = None
    """This is an SVG, which stands beside the headlines."""
    caption: str = ""
