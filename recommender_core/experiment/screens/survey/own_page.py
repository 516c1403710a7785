"""Show a template that the researcher has written, with a questionnaire as its fields."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.images import IMAGES
from recommender_core.experiment.content.media import MEDIA
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import PAGES, Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.prose import (
    plain,
    sentence,
)
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.own_template.layout import OwnPageLayout, lay_out
from recommender_core.experiment.screens.parts.playback import (
    measures_of_playback,
)
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.screen import OwnText, StepContext
from recommender_core.experiment.screens.visit import MediaPlayer, PageVisit
from recommender_core.experiment.steps import Activity, Ask
from recommender_core.files.settings import Name, Names, Wording


def _template_file(written: str) -> str:
    """Accept `offer`, `offer.html` and `pages/offer.html` as names of the same file."""
    name = written.replace("\\", "/").removeprefix(f"{PAGES}/")
    return name if "." in name else f"{name}.html"


class PageSettings(ItemSettings):
    """These are the settings of a `page` step."""

    template: Annotated[str, Field(min_length=1), AfterValidator(_template_file)]
    """This is the name of a file in pages/."""
    ask: Names = ()
    """These questionnaires are asked. Questions that the template does not place follow it."""
    title: Wording = {}
    texts: dict[Name, Wording] = {}
    """The template writes each of these as {{ texts.NAME }}, so that it can be translated."""

    activity = Activity("see", "page made for this study")
    judges_each_item = True

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name) for name in self.ask]

    def describe(self, n: Narrator) -> Facts:
        facts: Facts = {
            TASK: f"{n.tense.see} a page made for this study ({PAGES}/{self.template})",
            "ask": n.questions("On that page", self.ask),
        }
        for name, wording in self.texts.items():
            if text := n.text(f"page.texts.{name}", wording):
                facts[f"page.texts.{name}"] = sentence(
                    f"The page's text “{plain(name)}” {n.reads(text)}"
                )
        return facts | self.item_facts(n)


class OwnPageScreen(ScreenWithQuestions[PageSettings]):
    """An OwnPageScreen fills the slots of a layout, which `parts/own_template` has made."""

    type = "page"
    settings_model = PageSettings
    host = "survey/Questions"
    template = "survey/OwnPage.html"
    text_settings = {"title": "page.title"}
    editable_midway = ("texts",)
    defaults = {"page.title": bilingual("Please take a look", "Bitte sehen Sie sich das an")}

    def __init__(self, settings: PageSettings, place: StepContext) -> None:
        super().__init__(settings, place)
        self._layouts: dict[tuple[str, bool], OwnPageLayout] = {}

    def _layout(self, study: Study, language: str, hides_names: bool = True) -> OwnPageLayout:
        """Return the layout. It is the same for everyone, so `check` sees what participants get."""
        if (language, hides_names) not in self._layouts:
            entries = study.texts[language].entries
            texts = {name: str(entries.get(self._key(name), "")) for name in self.settings.texts}
            questions = []
            points = {}
            for name in self.settings.ask:
                questionnaire = study.questionnaires[name]
                for question in questionnaire.questions:
                    questions.append(question)
                    points[question.name] = questionnaire.points_of(question)
            self._layouts[language, hides_names] = lay_out(
                study, self.settings.template, language, texts, questions, points, hides_names
            )
        return self._layouts[language, hides_names]

    def _key(self, text: str) -> str:
        """Return the key under which the language files hold one of the step's `texts`."""
        return f"{self.text_key('texts')}.{text}"

    # On the page.

    def prepare(self, visit: PageVisit) -> None:
        visit.note_drawn(self.items_on_page(visit))

    def items_on_page(self, visit: PageVisit) -> list[str]:
        return self._layout(visit.study, visit.texts.language).names_of("item")

    def players(self, visit: PageVisit) -> list[MediaPlayer]:
        """Return the items' players, and then those of the files that the template names."""
        players = super().players(visit)
        layout = self._layout(visit.study, visit.texts.language)
        for name in layout.names_of("clip"):
            captions = tuple(layout.captions[name])
            players.append(MediaPlayer(visit.study.clips[name], None, len(players) + 1, captions))
        return players

    def shows_names(self, question: Question, visit: PageVisit) -> bool:
        layout = self._layout(visit.study, visit.texts.language)
        return question.name in layout.showing_names or super().shows_names(question, visit)

    def view(self, visit: PageVisit) -> dict[str, Any]:
        """Return what fills the layout's slots. `blocks` keeps the questions that have no slot."""
        hides_names = not visit.run.memory.has_basic_page
        layout = self._layout(visit.study, visit.texts.language, hides_names)
        names_placed = {*layout.names_of("question"), *layout.names_of("message")}
        placed = {
            asked.question.name: asked.view(visit.texts)
            for asked in self.questions_on_page(visit)
            if asked.question.name in names_placed
        }
        fields_placed = {question["field"] for question in placed.values()}
        blocks = super().view(visit)["blocks"]
        for block in blocks:
            questions = block["questions"]
            block["questions"] = [each for each in questions if each["field"] not in fields_placed]
        return {
            "layout": layout,
            "questions": placed,
            "views": self.item_views(visit),
            "clips": {each.clip.name: each for each in self.players(visit) if each.item is None},
            "blocks": blocks,
        }

    # When the study is loaded and checked.

    def _all_layouts(self, study: Study) -> list[OwnPageLayout]:
        return [self._layout(study, language) for language in study.texts]

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        return super().own_texts(written) | {
            f"page.texts.{name}": OwnText(self._key(name), wording, required=True, gaps=())
            for name, wording in self.settings.texts.items()
        }

    def files(self, study: Study) -> Iterable[Path]:
        for layout in self._all_layouts(study):
            yield from (Path(PAGES, name) for name in layout.sources)
            yield from (Path(IMAGES, name) for name in layout.names_of("image"))
            yield from (Path(MEDIA, name) for name in layout.names_of("clip"))
            for captions in layout.captions.values():
                yield from (Path(MEDIA, each.name) for each in captions)

    def playback_measures(self, study: Study) -> list[Measure]:
        layouts = self._all_layouts(study)
        if any(layout.names_of("clip") for layout in layouts):
            return measures_of_playback(self.name, per_item=False)
        if any(layout.names_of("item") for layout in layouts):
            return super().playback_measures(study)
        return []

    def problems(self, study: Study) -> Iterator[Finding]:
        layouts = self._all_layouts(study)
        faults = [fault for layout in layouts for fault in layout.faults]
        for fault in faults:
            yield "template", fault
        if layouts and not faults:
            for name in self.settings.texts:
                if not any(name in layout.texts_used for layout in layouts):
                    cure = f"Write {{{{ texts.{name} }}}} there, or remove it."
                    yield f"texts.{name}", f"The template does not show this text. {cure}"

    def doubts(self, study: Study) -> Iterator[Finding]:
        for layout in self._all_layouts(study):
            for doubt in layout.doubts:
                yield "template", doubt
