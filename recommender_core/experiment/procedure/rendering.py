"""Turn a screen into HTML. Pages are Jinja templates, because oTree's own escape nothing.

Besides what its screen's `view` returns, a template can call `t(key)` for a plain text,
`prose(key)` for a text in Markdown, and `inline(path)` for a style or script of the project.
"""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from recommender_core.experiment.content.images import IMAGES
from recommender_core.experiment.content.markdown import html_of, html_with_images, images_in
from recommender_core.experiment.content.templates import template_environment
from recommender_core.experiment.content.texts import Texts, direction_of, fill
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import Participant
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.cards import ItemSettings, card_look
from recommender_core.experiment.screens.parts.focus_and_pasting import (
    MAX_PASTES,
    records_focus_and_pasting,
)
from recommender_core.experiment.screens.parts.form import (
    ANSWERS_CHECKED,
    MAX_FIELD_LENGTH,
    Complaint,
    neutral_values,
)
from recommender_core.experiment.screens.parts.playback import (
    MAX_PLAYS,
    required_ms,
    seconds_to_play,
)
from recommender_core.experiment.screens.parts.way_back import asks_to_return, way_back_view
from recommender_core.experiment.screens.visit import UNSTORED
from recommender_core.experiment.step_types import default_texts

LAST_PAGE = "debrief/End"
ACTIONS_PATH = "/study-actions/"
"""A page sends its actions to this path, followed by the participant's code."""


class Renderer:
    """A Renderer makes whole pages, with their styles and scripts, so each takes one request."""

    def __init__(
        self,
        project: Path,
        image_url: Callable[[str, str], str],
        media_url: Callable[[str, str], str] = lambda study, name: "data:,",
    ) -> None:
        """Both functions make an address from a study's name and a file's name.

        `media_url` gets the public name of a sound or a video, and `image_url` any other file: an
        image as NAME, a shrunk one as small/NAME, or captions and fonts with their own folder.
        """
        self._image_url = image_url
        self._media_url = media_url
        self._environment = template_environment([project])

        @cache
        def inline(path: str) -> Markup:
            return Markup((project / path).read_text("utf-8"))

        self._environment.globals["inline"] = inline
        self._own_style = lru_cache(maxsize=32)(self._own_style_of)

    def screen(
        self,
        procedure: Procedure,
        run: Run,
        values: Mapping[str, str] | None = None,
        complaints: Mapping[str, Complaint] | None = None,
        has_unsaved_answers: bool = False,
    ) -> str:
        """Render the page that the participant is on.

        After a refusal, pass the submitted `values` and the `complaints` about them. With
        `has_unsaved_answers`, the page says that changes to an earlier page came too late.
        """
        template, variables = self._variables(procedure, run, values or {}, complaints or {})
        return self.template(template, **variables, has_unsaved_answers=has_unsaved_answers)

    def fragment(self, procedure: Procedure, run: Run) -> str:
        """Render the part of the current page that an action can change: its block `fragment`."""
        name, variables = self._variables(procedure, run, {}, {})
        template = self._environment.get_template(name)
        return "".join(template.blocks["fragment"](template.new_context(variables)))

    def _variables(
        self,
        procedure: Procedure,
        run: Run,
        values: Mapping[str, str],
        complaints: Mapping[str, Complaint],
    ) -> tuple[str, dict[str, Any]]:
        """Return the name of the current page's template, and all that it can use."""
        screen, visit = procedure.at(run)
        study, texts, settings = procedure.study, visit.texts, screen.settings
        state = run.memory.step_states.get(visit.name, {})
        values = {**state.get(UNSTORED, {}), **screen.saved_values(visit), **values}
        path = run.cell | run.memory.branches_taken.get(visit.name, {})
        asked = (study.questionnaires[ask.questionnaire] for ask in screen.asks)
        refused = dict(complaints)
        request_to_check = refused.pop(ANSWERS_CHECKED, None)
        listen = seconds_to_play(settings)
        context = {
            "values": {
                name: value[:MAX_FIELD_LENGTH].replace("\0", "") for name, value in values.items()
            },
            "errors": {name: _message(texts, complaint) for name, complaint in refused.items()},
            "answers_to_check": request_to_check.values["answers"] if request_to_check else [],
            "actions_address": ACTIONS_PATH + run.person.participant
            if screen.takes_actions
            else "",
            "redraws": run.memory.redraws,
            "values_on_page": list if run.memory.has_basic_page else neutral_values,
            "named": {},  # The template notes here what it calls each refused field.
            "token": run.token,
            "participant": run.person.participant,
            "status": run.person.status,
            "progress": procedure.progress(run),
            "demo": run.person.model_simulated,
            "counter": procedure.sequence.counter_of(visit.page.placed, screen, path, texts),
            "image_url": partial(self._image_url, study.name),
            "media_url": partial(self._media_url, study.name),
            "look": card_look(settings, study) if isinstance(settings, ItemSettings) else None,
            # A study's own page would hardly use such an ID itself.
            "next_card_id": partial(next, (f"recstudy-card-{number}" for number in count(1))),
            "has_own_display": any(study.displays[name].is_own for name in screen.displays),
            "has_sliders": any(q.type == "slider" for each in asked for q in each.questions),
            "players": screen.players(visit),
            "listen": texts.number(listen) if listen else "",
            "required_ms": partial(required_ms, listen=listen),
            "max_plays": MAX_PLAYS,
            "is_recorded": records_focus_and_pasting(visit),
            "max_pastes": MAX_PASTES,
        }
        return screen.template, self._wording(texts, study) | context | screen.view(visit)

    def notice(self, study: Study, language: str, reason: str, link: str = "") -> str:
        """Render the page for someone who cannot start. Its text has the key `closed.REASON`."""
        texts = study.texts[language]
        returning = asks_to_return(study.panel, texts, reason)
        return self._page(
            "consent/Closed.html", texts, study, reason=reason, link=link, returning=returning
        )

    def waiting(self, procedure: Procedure, run: Run) -> str:
        """Render the page that someone sees while a plug-in works on their next one."""
        study, progress = procedure.study, procedure.progress(run)
        texts = study.texts[run.person.language]
        return self._page("study_pages/templates/waiting.html", texts, study, progress=progress)

    def id_request(self, person: Participant, study: Study | None, typed: str | None) -> str:
        """Render the page that asks a visitor for their ID before it shows them the last page."""
        texts = study.texts[person.language] if study else default_texts(person.language)
        return self._page("debrief/Identify.html", texts, study, typed=typed)

    def bare_exit(self, run: Run) -> str:
        """Render the last page of someone whose study cannot be read."""
        texts = default_texts(run.person.language)
        return self._page(
            f"{LAST_PAGE}.html",
            texts,
            participant=run.person.participant,
            status=run.person.status,
            title="exit.title",
            passages=["exit.ended"],
            **way_back_view(run, texts),
        )

    def template(self, name: str, **context: Any) -> str:
        """Render any template of the project, such as one of the admin's."""
        return self._environment.get_template(name).render(context)

    def _page(self, name: str, texts: Texts, study: Study | None = None, **context: Any) -> str:
        """Render a template that participants see, and give it the texts of their language."""
        return self.template(name, **self._wording(texts, study), **context)

    def _wording(self, texts: Texts, study: Study | None) -> dict[str, Any]:
        """Return the variables by which a template gets its texts, language and style."""

        def prose(key: str, gaps: Mapping[str, object] | None = None, **more: object) -> Markup:
            # Gaps are filled last, so that a catalogue's title is never read as Markdown.
            values = {gap: escape(value) for gap, value in {**(gaps or {}), **more}.items()}
            return Markup(fill(self._markdown_to_html(texts.text(key), study), values))

        return {
            "t": texts.text,
            "prose": prose,
            "language": texts.language,
            "direction": direction_of(texts.language),
            "own_style": self._own_style(study) if study and study.style.rules else "",
        }

    def _own_style_of(self, study: Study) -> Markup:
        """Return the rules of the study's style.css, with the addresses of its files."""

        def address_of(file: Path) -> str:
            return self._image_url(study.name, file.as_posix().removeprefix(f"{IMAGES}/"))

        return Markup(study.style.for_page(address_of))

    def _markdown_to_html(self, markdown: str, study: Study | None) -> str:
        """Convert a text. Its images are shown only if all of them are the study's own."""
        images = images_in(markdown)
        if not (study and images and study.images.issuperset(images)):
            return html_of(markdown)

        def attributes_of(image: str) -> dict[str, str | int]:
            # With its size, an image takes up its place before it has loaded.
            size = study.image_size(image)
            return {"src": self._image_url(study.name, image), **(size._asdict() if size else {})}

        return html_with_images(markdown, attributes_of)


def _message(texts: Texts, complaint: Complaint) -> str:
    """Put a complaint into words, with its numbers written as the language does."""
    gaps = {
        gap: value if isinstance(value, str) else texts.number(value)
        for gap, value in complaint.values.items()
    }
    return texts.text(complaint.text_key, **gaps)
