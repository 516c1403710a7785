"""The contract that every screen meets. The tests hold each screen to it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import Defaults
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Measure, Plan
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.records import Row
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.listening import Listening, playback_measures
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Player, Turn
from recommender_core.files.names import Wording
from recommender_core.files.settings import Settings

S = TypeVar("S", bound=Settings)


class Ask(NamedTuple):
    questionnaire: str
    per_item: bool = False


class OwnText(NamedTuple):
    """A text of one step. A language file may hold it under `key`, and then wins."""

    key: str
    wording: Wording
    required: bool = False
    gaps: tuple[str, ...] | None = None
    """By default those of the text that it stands in for."""


@dataclass(frozen=True)
class StepContext:
    """Where in a plan a screen is used."""

    plan: Plan
    step: str
    untreated: bool = False
    """Whether it comes before assignment."""
    levels_of: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each setting that is given by level, the levels that chose its value."""


class Screen(Generic[S]):
    """One step at one set of levels. It holds nothing of a person: that is in the turn."""

    type: ClassVar[str]
    """What a step writes as its `type`."""
    settings_model: ClassVar[Any] = Settings
    host: str = "survey/Questions"
    """`app/Page`: the oTree page that serves it. It is in the address: no level may choose it."""
    series: ClassVar[str | None] = None
    """Pages of one series are named and numbered together, through the whole study."""
    defaults: ClassVar[Defaults] = {}
    """Neutral texts by key and language. Language files override them key by key."""
    rewords: Mapping[str, str] = {}
    """The settings that are texts, each with the key that it stands in for in this step."""
    cosmetic: ClassVar[tuple[str, ...]] = ()
    """Further settings that may change while someone is midway."""
    follows_factor: ClassVar[tuple[str, ...]] = ()
    """Settings that, when left out, take the level of the factor of the same name."""
    provides: ClassVar[tuple[str, ...]] = ()
    """What it learns of a person: "choices" or "ratings"."""

    def __init__(self, settings: S, place: StepContext) -> None:
        self.settings, self.place = settings, place
        self.name, self.plan = place.step, place.plan

    # What it declares.

    @property
    def template(self) -> str:
        return f"{self.host}.html"

    @property
    def pages(self) -> int:
        return 1

    @property
    def needs(self) -> frozenset[str]:
        """What earlier steps must provide or be named ("step NAME"), and the models it uses."""
        return frozenset()

    @property
    def asks(self) -> list[Ask]:
        return []

    @property
    def recommenders(self) -> list[str]:
        """Those whose output it shows."""
        return []

    @property
    def items_shown(self) -> int:
        """At most so many items of the recommendation pool."""
        return 0

    @property
    def items_to_choose_from(self) -> int:
        """At most so many items of the elicitation pool."""
        return 0

    @property
    def items_shown_again(self) -> int:
        """At most so many items of an earlier step."""
        return 0

    @property
    def further_seconds(self) -> float:
        """What it takes besides its own texts, its items and its questionnaires."""
        return 0

    @property
    def items_avoid(self) -> str | None:
        """The earlier items that it must do without: those "shown", or those "rated"."""
        return None

    @property
    def displays(self) -> list[str]:
        return []

    @property
    def exits(self) -> tuple[str, ...]:
        """The statuses with which it may end the study, other than screened out by an answer."""
        return ()

    @property
    def disclosures(self) -> list[str]:
        """Keys of texts that the debrief adds for whoever met this step."""
        return []

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        """By the key that the template asks for. `written` holds a language's texts so far."""
        return {
            key: OwnText(self.text_key(setting), getattr(self.settings, setting))
            for setting, key in self.rewords.items()
        }

    def text_key(self, setting: str) -> str:
        return ".".join(["steps", self.name, setting, *self.place.levels_of.get(setting, ())])

    def measures(self, study: Study) -> Iterator[Measure]:
        """What it records, besides its time and the answers to `asks`."""
        return iter(())

    @property
    def listen(self) -> float:
        return self.settings.listen if isinstance(self.settings, Listening) else 0

    def plays_media(self, study: Study) -> bool:
        shows_items = self.items_shown or self.items_to_choose_from
        return study.has_item_media and bool(shows_items or isinstance(self.settings, Listening))

    def playback_measures(self, study: Study) -> Iterator[Measure]:
        return playback_measures(self.name, per_item=True)

    def answer_measure(self, measure: Measure, question: Question | None) -> Measure:
        """How it stores a question of `asks`, or with None a questionnaire's score."""
        return measure

    def files(self, study: Study) -> Iterable[Path]:
        """What it shows of the study's folder, besides the catalogue's images."""
        return ()

    def problems(self, study: Study) -> Iterator[Finding]:
        """What stops the study, by setting."""
        return iter(())

    def doubts(self, study: Study) -> Iterator[Finding]:
        """What is valid but hardly meant, by setting."""
        return iter(())

    def describe(self) -> str:
        """What a participant does here, as a phrase for an ethics board or a methods section."""
        raise NotImplementedError

    def structure(self) -> str:
        """Changes if a page that is open could be read wrongly afterwards."""
        return self.settings.model_dump_json(
            exclude={*self.rewords, *self.cosmetic}, exclude_defaults=True
        )

    # What it does.

    def prepare(self, turn: Turn) -> None:
        """Once per page: draw the stimuli into `turn.state`, so that a reload shows the same."""

    def view(self, turn: Turn) -> dict[str, Any]:
        """All that the template gets to know. No condition belongs here before the debrief."""
        return {}

    def players(self, turn: Turn) -> list[Player]:
        """The sound and video on this page: whatever its view shows."""
        if turn.study.clips:
            self.view(turn)
        return list(turn.players.values())

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        """Call `form.check()` before changing the run: a refused page must leave no trace."""
        raise NotImplementedError

    def is_settled(self, turn: Turn) -> bool:
        """Whether an accepted submission leads on, rather than to another attempt."""
        return True

    def has_next_page(self, turn: Turn) -> bool:
        return turn.page.index + 1 < self.pages

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        """The fields that this respondent's browser would submit."""
        raise NotImplementedError
