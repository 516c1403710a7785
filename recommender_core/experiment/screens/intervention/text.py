"""A text, with the study's own images, whose highlighted terms open tooltips."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints

from recommender_core.errors import Finding
from recommender_core.experiment.content.images import image_fault
from recommender_core.experiment.content.markdown import images_in
from recommender_core.experiment.content.texts import FIELD, Texts, worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.records import Event, Row
from recommender_core.experiment.screens.contract import OwnText, Screen
from recommender_core.experiment.screens.form import PAGE, Form
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.names import Name, Wording
from recommender_core.files.settings import Settings

MAX_OPENINGS = 500
TRIGGERS = ("hover", "focus", "tap")


class Term(Settings):
    text: Wording
    tooltip: Wording


class TextSettings(Settings):
    title: Wording = {}
    text: Wording = {}
    """Markdown. {NAME} is the term of that name, and ![…](FILE) an image in images/."""
    terms: dict[Name, Term] = {}
    section: Annotated[str, StringConstraints(pattern=r"^[a-z0-9_.]+$")] | None = None
    """Where the language files hold `title`, `body` and `terms` instead."""


class TextScreen(Screen[TextSettings]):
    type = "text"
    settings_model = TextSettings
    host = "intervention/Information"
    cosmetic = ("title", "text", "terms", "section")
    defaults = {"text.title": worded("Please read", "Bitte lesen Sie")}

    def _key(self, setting: str, in_section: str) -> str:
        section = self.settings.section
        return f"{section}.{in_section}" if section else self.text_key(setting)

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        settings, body = self.settings, self._key("text", "body")
        terms = tuple(dict.fromkeys(FIELD.findall(str(written.get(body, "")))))
        texts = {
            "text.title": OwnText(self._key("title", "title"), settings.title),
            "text.body": OwnText(body, settings.text, required=True, gaps=terms),
        }
        for term in terms:
            for part in ("text", "tooltip"):
                key = f"{self._key('terms', 'terms')}.{term}.{part}"
                wording = getattr(settings.terms.get(term), part, {})
                texts[f"text.terms.{term}.{part}"] = OwnText(key, wording, required=True, gaps=())
        return texts

    def _bodies(self, study: Study) -> list[str]:
        key = self._key("text", "body")
        return [str(texts.entries.get(key, "")) for texts in study.texts.values()]

    def _images(self, study: Study) -> set[str]:
        return {name for body in self._bodies(study) for name in images_in(body)}

    def files(self, study: Study) -> Iterable[Path]:
        usable = (name for name in self._images(study) if not image_fault(study.folder, name))
        return [Path("images", name) for name in usable]

    def _faulty_images(self, study: Study) -> Iterator[Finding]:
        for name in sorted(self._images(study)):
            fault = image_fault(study.folder, name)
            if fault:
                yield "text", fault

    def doubts(self, study: Study) -> Iterator[Finding]:
        # The first release ran with any image in a language file, and showed it as a link.
        return self._faulty_images(study) if self.settings.section else iter(())

    def problems(self, study: Study) -> Iterator[Finding]:
        if not self.settings.section:
            yield from self._faulty_images(study)
        elif self.settings.title or self.settings.text or self.settings.terms:
            yield (
                "section",
                "Give the wording either here or in that section of the language files.",
            )
        used = {term for body in self._bodies(study) for term in FIELD.findall(body)}
        for term in sorted(self.settings.terms.keys() - used):
            yield f"terms.{term}", f"No text shows this term. Write {{{term}}} there, or remove it."

    def describe(self) -> str:
        return "a text to read"

    def view(self, turn: Turn) -> dict[str, Any]:
        return {"section": "text", "terms": _terms(turn.texts), "max_openings": MAX_OPENINGS}

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        """`openings` holds words of the form number:trigger:milliseconds."""
        terms = {str(number): term for number, term in enumerate(_terms(turn.texts), start=1)}
        rows: list[Row] = []
        for opening in form.raw("openings").split():
            match opening.split(":"):
                case [number, trigger, ms] if number in terms and trigger in TRIGGERS:
                    event = Event(event=f"tooltip_{trigger}", screen=turn.page.name)
                    event.term, event.response_ms = terms[number], form.as_milliseconds(ms)
                    rows.append(event)
                case _:
                    form.complain(PAGE, "errors.invalid")
        if len(rows) > MAX_OPENINGS:
            form.complain(PAGE, "errors.invalid")
        form.check()
        return rows

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        openings = [
            f"{number + 1}:{who.rng.choice(TRIGGERS)}:{who.milliseconds()}"
            for number in who.opened_terms(len(_terms(turn.texts)))
        ]
        return {"openings": " ".join(openings)}


def _terms(texts: Texts) -> list[str]:
    """In the order in which they first appear."""
    return list(dict.fromkeys(FIELD.findall(texts.text("text.body"))))
