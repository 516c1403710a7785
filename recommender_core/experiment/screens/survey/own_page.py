"""A study's own template, with a questionnaire as its fields."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.media import MEDIA
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import PAGES, Study
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.asking import AskingScreen
from recommender_core.experiment.screens.contract import Ask, OwnText, StepContext
from recommender_core.experiment.screens.listening import Listening, playback_measures
from recommender_core.experiment.screens.option_values import was_opened_before_upgrade
from recommender_core.experiment.screens.survey.own_layout import OwnPageLayout, laid_out
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.names import Name, Names, Wording


def _file_name(written: str) -> str:
    name = written.replace("\\", "/").removeprefix(f"{PAGES}/")
    return name if "." in name else f"{name}.html"


class PageSettings(Listening):
    template: Annotated[str, Field(min_length=1), AfterValidator(_file_name)]
    """A file in pages/."""
    ask: Names = ()
    """Questionnaires. The questions that the template does not place follow it."""
    title: Wording = {}
    texts: dict[Name, Wording] = {}
    """What the template writes as {{ texts.NAME }}, so that it can be translated."""


class OwnPageScreen(AskingScreen[PageSettings]):
    type = "page"
    settings_model = PageSettings
    host = "survey/Questions"
    template = "survey/OwnPage.html"
    rewords = {"title": "page.title"}
    cosmetic = ("texts",)
    defaults = {"page.title": worded("Please take a look", "Bitte sehen Sie sich das an")}

    def __init__(self, settings: PageSettings, place: StepContext) -> None:
        super().__init__(settings, place)
        self._layouts: dict[tuple[str, bool], OwnPageLayout] = {}

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name) for name in self.settings.ask]

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        return super().own_texts(written) | {
            f"page.texts.{name}": OwnText(self._key(name), wording, required=True, gaps=())
            for name, wording in self.settings.texts.items()
        }

    def _key(self, text: str) -> str:
        return f"{self.text_key('texts')}.{text}"

    def _layout(self, study: Study, language: str, hides_names: bool = True) -> OwnPageLayout:
        """It is the same for everyone, so `check` sees exactly what participants get."""
        if (language, hides_names) not in self._layouts:
            entries = study.texts[language].entries
            texts = {name: str(entries.get(self._key(name), "")) for name in self.settings.texts}
            asked = [q for name in self.settings.ask for q in study.questionnaires[name].questions]
            points = {
                question.name: study.questionnaires[name].points_of(question)
                for name in self.settings.ask
                for question in study.questionnaires[name].questions
            }
            self._layouts[language, hides_names] = laid_out(
                study, self.settings.template, language, texts, asked, points, hides_names
            )
        return self._layouts[language, hides_names]

    def _in_all_languages(self, study: Study) -> list[OwnPageLayout]:
        return [self._layout(study, language) for language in study.texts]

    def files(self, study: Study) -> Iterable[Path]:
        for layout in self._in_all_languages(study):
            yield from (Path(PAGES, name) for name in layout.sources)
            yield from (Path("images", name) for name in layout.named("image"))
            yield from (Path(MEDIA, name) for name in layout.named("clip"))

    def plays_media(self, study: Study) -> bool:
        return self._has(study, "clip") or (self._has(study, "item") and study.has_item_media)

    def _has(self, study: Study, kind: str) -> bool:
        return any(layout.named(kind) for layout in self._in_all_languages(study))

    def playback_measures(self, study: Study) -> Iterator[Measure]:
        return playback_measures(self.name, per_item=not self._has(study, "clip"))

    def problems(self, study: Study) -> Iterator[Finding]:
        layouts = self._in_all_languages(study)
        yield from (("template", fault) for layout in layouts for fault in layout.faults)
        if layouts and not any(layout.faults for layout in layouts):
            for name in self.settings.texts:
                if not any(name in layout.texts_used for layout in layouts):
                    cure = f"Write {{{{ texts.{name} }}}} there, or remove it."
                    yield f"texts.{name}", f"The template does not show this text. {cure}"

    def doubts(self, study: Study) -> Iterator[Finding]:
        for layout in self._in_all_languages(study):
            yield from (("template", doubt) for doubt in layout.doubts)

    def describe(self) -> str:
        asked = f", with questions ({', '.join(self.settings.ask)})" if self.settings.ask else ""
        return f"a page made for this study{asked}"

    def prepare(self, turn: Turn) -> None:
        turn.note_drawn(self._layout(turn.study, turn.texts.language).named("item"))

    def shows_names(self, question: Question, turn: Turn) -> bool:
        layout = self._layout(turn.study, turn.texts.language)
        return question.name in layout.showing_names or super().shows_names(question, turn)

    def view(self, turn: Turn) -> dict[str, Any]:
        hides_names = not was_opened_before_upgrade(turn.run)
        layout = self._layout(turn.study, turn.texts.language, hides_names)
        placed = {*layout.named("question"), *layout.named("message")}
        asked = [each for each in self.asked(turn) if each.question.name in placed]
        questions = {each.question.name: each.view(turn.texts) for each in asked}
        fields = {each.field for each in asked}
        blocks = super().view(turn)["blocks"]
        for block in blocks:
            block["questions"] = [q for q in block["questions"] if q["field"] not in fields]
        return {
            "layout": layout,
            "questions": questions,
            "items": {item: turn.item_view(item) for item in layout.named("item")},
            "clips": {name: turn.player(name) for name in layout.named("clip")},
            "blocks": blocks,
        }
