"""Screen is the base class of every type of step.

A new screen takes three things:

1. A subclass of `StepSettings`, with what a study may write for the step, its `activity`,
   and its `describe`.
2. A subclass of `Screen`, in the same module. It sets `type`, `settings_model`, `host` and
   `defaults`, and implements `view`, `accept` and `simulate`. If it draws anything at random, it
   implements `prepare` too. To ask questionnaires, subclass `ScreenWithQuestions` instead.
3. A Jinja template, in the app of its phase.

Every other member has a default that suits a simple page. `recstudy check`, the JSON Schema, the
bots, the preview and the simulator then work with no further change. Add an example to
tests/experiment/screens/examples.py, and the tests hold the screen to the promises made here.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import Defaults
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Measure, Plan
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.records import Row
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.cards import ItemSettings, ItemView, item_views
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.playback import (
    PlaybackSettings,
    measures_of_playback,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.visit import MediaPlayer, PageVisit
from recommender_core.experiment.steps import Ask, StepSettings
from recommender_core.files.settings import Wording

SettingsType = TypeVar("SettingsType", bound=StepSettings)


class OwnText(NamedTuple):
    """An OwnText is a text that one step words for itself."""

    key: str
    """The key under which a language file may hold the text. That wins over `wording`."""
    wording: Wording
    """What study.toml says."""
    required: bool = False
    """Whether the study must give the text, because there is no default."""
    gaps: tuple[str, ...] | None = None
    """The gaps that the text may have. None stands for those of the default that it replaces."""


class ItemUse(NamedTuple):
    """An ItemUse says how many items a step shows at most, so that the pools can be checked."""

    shown: int = 0
    """The items that it draws to be listed, rated or priced."""
    to_choose_from: int = 0
    """The items of the elicitation pool that it puts into choice sets."""
    shown_again: int = 0
    """The items that it takes over from an earlier step."""
    avoids: Literal["shown", "rated"] | None = None
    """The earlier items that it must do without."""

    @property
    def listed(self) -> int:
        """The number of items that it shows outside choice sets."""
        return self.shown + self.shown_again


@dataclass(frozen=True)
class StepContext:
    """A StepContext says where in a plan a screen is used."""

    plan: Plan
    step: str
    untreated: bool = False
    """Whether the step comes before assignment."""
    levels_of: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each setting that is given by level, the levels that chose its value."""


class Screen(Generic[SettingsType]):
    """A Screen is one step of a study, with the settings of one combination of levels.

    All participants share it, so it must keep nothing of them. That goes in `visit.state`.
    """

    # 1. What every screen sets.

    type: ClassVar[str]
    """What a step writes as its `type`."""
    settings_model: ClassVar[Any] = StepSettings
    """The class of `settings`."""
    host: str = "survey/Questions"
    """The oTree page that serves it, as `app/Page`. It is in the address: no level may pick it."""
    defaults: ClassVar[Defaults] = {}
    """Its neutral texts, by key and language. A study's language files override them key by key."""

    def __init__(self, settings: SettingsType, place: StepContext) -> None:
        self.settings = settings
        self.place = place
        self.name = place.step
        self.plan = place.plan

    # 2. What happens on a page, in this order.

    def prepare(self, visit: PageVisit) -> None:
        """Draw the stimuli into `visit.state`, so that a reload shows the same ones.

        It is called before each page of the step, so check first what is already there.
        """

    def view(self, visit: PageVisit) -> dict[str, Any]:
        """Return the template's variables, and change nothing.

        Participants can read a page's source, so no condition belongs here before the debrief.
        """
        return {}

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Read the submitted fields, and return the rows to store.

        Call `form.check()` before changing the run, because a refused page must leave no trace.
        """
        raise NotImplementedError

    def may_move_on(self, visit: PageVisit) -> bool:
        """Say whether the accepted submission leads on, rather than to another attempt."""
        return True

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        """Return the fields that this simulated person's browser would submit."""
        raise NotImplementedError

    # 3. For a screen that stores actions while its page is open. `parts/actions.py` says more.

    @property
    def takes_actions(self) -> bool:
        """Whether the page needs the script that sends actions."""
        return False

    def react(self, visit: PageVisit, action: Action) -> list[Row]:
        """Check an action, note it in `visit.state`, and return the rows to store.

        Raise Refused before changing anything. If the page must change, call `visit.redraw()`: the
        browser then gets the template's block `fragment`. A browser without scripts sends no
        actions, so `accept` must still read the form's fields.
        """
        raise Refused

    def saved_values(self, visit: PageVisit) -> dict[str, str]:
        """Return what the actions so far have put into the form's fields, by the field's name.

        A reload shows these values, and so does any other device after its next action.
        """
        return {}

    def simulate_actions(self, visit: PageVisit, respondent: Respondent) -> Iterator[Action]:
        """Yield this simulated person's actions. Each is taken before the next is asked for."""
        return iter(())

    def actions_to_try(self, visit: PageVisit) -> list[Action]:
        """Return the actions that give a plug-in its most extreme inputs. `check` takes each."""
        return []

    # 4. For a screen with several pages, or with a template that is not named after its host.

    series: ClassVar[str | None] = None
    """The pages of one series are named and numbered together, through the whole study."""
    counter: ClassVar[str | None] = None
    """The key of a text such as "List 2 of 4", which its pages show if a block repeats it."""

    @property
    def pages(self) -> int:
        return 1

    def has_next_page(self, visit: PageVisit) -> bool:
        return visit.page.index + 1 < self.pages

    @property
    def template(self) -> str:
        """The template's path within the project."""
        return f"{self.host}.html"

    # 5. For a screen that shows items. Their cards, sound and video then work by themselves.

    @property
    def item_use(self) -> ItemUse:
        return ItemUse()

    def items_on_page(self, visit: PageVisit) -> list[str]:
        """Return the IDs of the current page's items."""
        return []

    def item_views(self, visit: PageVisit) -> dict[str, ItemView]:
        """Return those items as their cards show them, by ID. `view` gives them to the template."""
        assert isinstance(self.settings, ItemSettings)
        return item_views(self.settings, visit, self.items_on_page(visit))

    def players(self, visit: PageVisit) -> list[MediaPlayer]:
        """Return the players of sound and video on the current page."""
        return visit.item_players(self.items_on_page(visit)) if visit.study.clips else []

    def playback_measures(self, study: Study) -> list[Measure]:
        """Return the measures of what was played. There are none if the step plays nothing."""
        if isinstance(self.settings, PlaybackSettings) and study.has_item_media:
            return measures_of_playback(self.name, per_item=True)
        return []

    # 6. For a screen whose texts a step can word itself.

    text_settings: Mapping[str, str] = {}
    """The settings that are texts, each with the key of the default that it replaces."""
    editable_midway: ClassVar[tuple[str, ...]] = ()
    """The settings besides those texts that may change while a participant is midway."""

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        """Return the step's own texts, by the key that the template asks for.

        `written` holds the texts that have been read so far in one language.
        """
        return {
            key: OwnText(self.text_key(setting), getattr(self.settings, setting))
            for setting, key in self.text_settings.items()
        }

    def text_key(self, setting: str) -> str:
        """Return the key under which a language file holds the text of this setting."""
        return ".".join(["steps", self.name, setting, *self.place.levels_of.get(setting, ())])

    # 7. What is asked of a screen when its study is loaded and checked.

    def problems(self, study: Study) -> Iterator[Finding]:
        """Yield each fault that stops the study, as the setting's name and a message."""
        return iter(())

    def doubts(self, study: Study) -> Iterator[Finding]:
        """Yield what is valid but probably not meant, as the setting's name and a message."""
        return iter(())

    def measures(self, study: Study) -> Iterator[Measure]:
        """Yield what the step records, besides its time and the answers to its questionnaires."""
        return iter(())

    def constant_measures(self, study: Study) -> dict[str, str]:
        """Return those of its numbers that are the same for everybody, each with the cause."""
        return {}

    def answer_measure(self, measure: Measure, question: Question | None) -> Measure:
        """Adapt the measure of a question to how this step stores it. None stands for a score."""
        return measure

    def files(self, study: Study) -> Iterable[Path]:
        """Return the files of the study's folder that it shows, besides those of items."""
        return ()

    @property
    def displays(self) -> list[str]:
        """The rating displays in which it shows predictions."""
        return []

    @property
    def further_seconds(self) -> float:
        """The time that it takes besides reading its texts and items, and answering questions."""
        return 0

    # 8. Shortcuts to what the settings declare. Override these in the settings, not here.

    @property
    def asks(self) -> list[Ask]:
        return self.settings.asks

    @property
    def disclosures(self) -> list[str]:
        return self.settings.disclosures

    @property
    def exits(self) -> tuple[str, ...]:
        return self.settings.exits

    @property
    def provides(self) -> tuple[str, ...]:
        return self.settings.provides

    @property
    def recommenders(self) -> list[str]:
        return self.settings.recommenders(self.plan)

    @property
    def needs(self) -> frozenset[str]:
        return self.settings.needs(self.plan)
