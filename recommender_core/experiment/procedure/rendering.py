"""Turn a screen into HTML. Pages are Jinja templates, because oTree's own escape nothing.

Besides what its screen's `view` returns, a template can call `t(key)` for a plain text,
`prose(key)` for a text in Markdown, and `inline(path)` for a style or script of the project.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from recommender_core.experiment.content.markdown import html_of, html_with_images, images_in
from recommender_core.experiment.content.templates import template_environment
from recommender_core.experiment.content.texts import Texts, fill
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import Panel
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import Participant
from recommender_core.experiment.run import Run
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
from recommender_core.experiment.step_types import default_texts

LAST_PAGE = "debrief/End"


class Renderer:
    """A Renderer makes whole pages, with their styles and scripts, so each takes one request."""

    def __init__(
        self,
        project: Path,
        image_url: Callable[[str, str], str],
        media_url: Callable[[str, str], str] = lambda study, name: "data:,",
    ) -> None:
        """Both functions make an address from a study's name and a file's name."""
        self._image_url = image_url
        self._media_url = media_url
        self._environment = template_environment([project])

        @cache
        def inline(path: str) -> Markup:
            return Markup((project / path).read_text("utf-8"))

        self._environment.globals["inline"] = inline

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
        screen, visit = procedure.at(run)
        texts = visit.texts
        refused = dict(complaints or {})
        request_to_check = refused.pop(ANSWERS_CHECKED, None)
        listen = seconds_to_play(screen.settings)
        context = {
            "values": {
                name: value[:MAX_FIELD_LENGTH].replace("\0", "")
                for name, value in (values or {}).items()
            },
            "errors": {name: _message(texts, complaint) for name, complaint in refused.items()},
            "answers_to_check": request_to_check.values["answers"] if request_to_check else [],
            "has_unsaved_answers": has_unsaved_answers,
            "values_on_page": list if run.memory.has_basic_page else neutral_values,
            "named": {},  # The template notes here what it calls each refused field.
            "token": run.token,
            "participant": run.person.participant,
            "status": run.person.status,
            "progress": procedure.progress(run),
            "demo": run.person.model_simulated,
            "image_url": partial(self._image_url, procedure.study.name),
            "media_url": partial(self._media_url, procedure.study.name),
            "players": screen.players(visit),
            "listen": texts.number(listen) if listen else "",
            "required_ms": partial(required_ms, listen=listen),
            "max_plays": MAX_PLAYS,
            "is_recorded": records_focus_and_pasting(visit),
            "max_pastes": MAX_PASTES,
        }
        context |= screen.view(visit)
        return self._page(screen.template, texts, procedure.study, **context)

    def notice(self, texts: Texts, reason: str, link: str = "", panel: Panel | None = None) -> str:
        """Render the page for someone who cannot start. Its text has the key `closed.REASON`."""
        returning = panel is not None and asks_to_return(panel, texts, reason)
        return self._page(
            "consent/Closed.html", texts, reason=reason, link=link, returning=returning
        )

    def id_request(self, person: Participant, texts: Texts | None, typed: str | None) -> str:
        """Render the page that asks a visitor for their ID before it shows them the last page."""
        texts = texts or default_texts(person.language)
        return self._page("debrief/Identify.html", texts, typed=typed)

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

        def prose(key: str, gaps: Mapping[str, object] | None = None, **more: object) -> Markup:
            # Gaps are filled last, so that a catalogue's title is never read as Markdown.
            values = {gap: escape(value) for gap, value in {**(gaps or {}), **more}.items()}
            return Markup(fill(self._markdown_to_html(texts.text(key), study), values))

        return self.template(name, t=texts.text, prose=prose, language=texts.language, **context)

    def _markdown_to_html(self, markdown: str, study: Study | None) -> str:
        """Convert a text. Its images are shown only if all of them are the study's own."""
        images = images_in(markdown)
        if study and images and study.images.issuperset(images):
            return html_with_images(markdown, partial(self._image_url, study.name))
        return html_of(markdown)


def _message(texts: Texts, complaint: Complaint) -> str:
    """Put a complaint into words, with its numbers written as the language does."""
    gaps = {
        gap: value if isinstance(value, str) else texts.number(value)
        for gap, value in complaint.values.items()
    }
    return texts.text(complaint.text_key, **gaps)
