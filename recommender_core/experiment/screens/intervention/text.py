"""Show a text, with the study's own images and with highlighted terms that open tooltips."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import StringConstraints

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import GAP, Texts, bilingual, fill
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.prose import (
    joined,
    quoted,
    sentence,
)
from recommender_core.experiment.records import Event, Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import OwnText, Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity, StepSettings
from recommender_core.files.settings import Name, Settings, Wording

MAX_OPENINGS = 500
"""A page may report so many openings of tooltips."""
TRIGGERS = ("hover", "focus", "tap")
"""These are the ways in which a tooltip can be opened."""


class TooltipTerm(Settings):
    """A TooltipTerm is a few highlighted words in a text, with the tooltip that explains them."""

    text: Wording
    tooltip: Wording


class TextSettings(StepSettings):
    """These are the settings of a `text` step."""

    title: Wording = {}
    text: Wording = {}
    """This is Markdown. {NAME} is the term of that name, and ![…](FILE) an image in images/."""
    terms: dict[Name, TooltipTerm] = {}
    section: Annotated[str, StringConstraints(pattern=r"^[a-z0-9_.]+$")] | None = None
    """This section of the language files holds `title`, `body` and `terms` instead."""

    activity = Activity("read", "text")

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        facts: Facts = {TASK: f"{t.are} shown a text"}
        body = n.text("text.body", self.text)
        words, tooltips = {}, []
        for name in dict.fromkeys(GAP.findall(body)):
            term = self.terms.get(name, TooltipTerm(text="", tooltip=""))
            words[name] = n.text(f"text.terms.{name}.text", term.text) or name
            if tooltip := n.text(f"text.terms.{name}.tooltip", term.tooltip):
                tooltips.append(f"{quoted(words[name])} ({quoted(tooltip)})")
        if body:
            facts["text.body"] = sentence(
                f"The text {n.reads(fill(body, words), is_markdown=True)}"
            )
        elif self.section:
            facts["text.body"] = f"[TO DO: quote {quoted(self.section)} from the language file.]"
        facts["text.terms"] = Unremarkable(f"The text {t.has} no tooltips.")
        if tooltips:
            facts["text.terms"] = f"Participants {t.can} open a tooltip on {joined(tooltips)}."
        return facts


class TextScreen(Screen[TextSettings]):
    """A TextScreen asks nothing. It records which tooltips the participant opens, and when."""

    type = "text"
    settings_model = TextSettings
    host = "intervention/Information"
    editable_midway = ("title", "text", "terms", "section")
    defaults = {"text.title": bilingual("Please read", "Bitte lesen Sie")}

    # On the page.

    def view(self, visit: PageVisit) -> dict[str, Any]:
        return {"section": "text", "terms": _terms_in(visit.texts), "max_openings": MAX_OPENINGS}

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store an event for each word NUMBER:TRIGGER:MILLISECONDS in the field `openings`."""
        terms = {str(number): term for number, term in enumerate(_terms_in(visit.texts), start=1)}
        rows: list[Row] = []
        for opening in form.raw("openings").split():
            match opening.split(":"):
                case [number, trigger, milliseconds] if number in terms and trigger in TRIGGERS:
                    event = Event(
                        event=f"tooltip_{trigger}",
                        screen=visit.page.name,
                        term=terms[number],
                        response_ms=form.as_milliseconds(milliseconds),
                    )
                    rows.append(event)
                case _:
                    form.refuse_page()
        if len(rows) > MAX_OPENINGS:
            form.refuse_page()
        form.check()
        return rows

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        openings = [
            f"{index + 1}:{respondent.rng.choice(TRIGGERS)}:{respondent.milliseconds()}"
            for index in respondent.opened_terms(len(_terms_in(visit.texts)))
        ]
        return {"openings": " ".join(openings)}

    # When the study is loaded and checked.

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        """Return the title and the body, and two texts for each term that the body mentions."""
        settings = self.settings
        body_key = self._key("text", "body")
        terms = tuple(dict.fromkeys(GAP.findall(str(written.get(body_key, "")))))
        texts = {
            "text.title": OwnText(self._key("title", "title"), settings.title),
            "text.body": OwnText(body_key, settings.text, required=True, gaps=terms),
        }
        for term in terms:
            for part in ("text", "tooltip"):
                key = f"{self._key('terms', 'terms')}.{term}.{part}"
                wording = getattr(settings.terms[term], part) if term in settings.terms else {}
                texts[f"text.terms.{term}.{part}"] = OwnText(key, wording, required=True, gaps=())
        return texts

    def problems(self, study: Study) -> Iterator[Finding]:
        settings = self.settings
        if settings.section and (settings.title or settings.text or settings.terms):
            cure = "Give the wording either here or in that section of the language files."
            yield "section", cure
        used = {term for body in self._bodies(study) for term in GAP.findall(body)}
        for term in sorted(settings.terms.keys() - used):
            yield f"terms.{term}", f"No text shows this term. Write {{{term}}} there, or remove it."

    def _key(self, setting: str, name_in_section: str) -> str:
        """Return the key under which the language files hold the text of a setting."""
        section = self.settings.section
        return f"{section}.{name_in_section}" if section else self.text_key(setting)

    def _bodies(self, study: Study) -> list[str]:
        """Return the text in each of the study's languages."""
        key = self._key("text", "body")
        return [str(texts.entries.get(key, "")) for texts in study.texts.values()]


def _terms_in(texts: Texts) -> list[str]:
    """Return the names of the step's terms, in the order in which they first appear."""
    return list(dict.fromkeys(GAP.findall(texts.text("text.body"))))
