"""From a screen to its HTML. oTree's templates escape nothing, so pages use Jinja's."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from recommender_core.experiment.content.markdown import html_of, html_with_images, images_in
from recommender_core.experiment.content.texts import Texts, fill
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import Panel
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import Participant
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.conduct import MAX_PASTES, is_recorded
from recommender_core.experiment.screens.debrief.way_back import asks_to_return, way_back_view
from recommender_core.experiment.screens.form import ANSWERS_CHECKED, MAX_FIELD_LENGTH, Complaint
from recommender_core.experiment.screens.listening import MAX_PLAYS, required_ms
from recommender_core.experiment.screens.option_values import values_on_page
from recommender_core.study.languages import default_texts

LAST_PAGE = "debrief/End"


def _prose(
    texts: Texts,
    to_html: Callable[[str], str],
    key: str,
    gaps: Mapping[str, object] | None = None,
    **more: object,
) -> Markup:
    # Gaps are filled last, so that a catalogue's title is never read as Markdown.
    values = {name: escape(value) for name, value in {**(gaps or {}), **more}.items()}
    return Markup(fill(to_html(texts.text(key)), values))


def _inline(project: Path, path: str) -> Markup:
    # A bare name comes from the templates of a project that the first release made.
    folder = project if "/" in path else project / "_static" / "study"
    return Markup((folder / path).read_text("utf-8"))


def _message(texts: Texts, complaint: Complaint) -> str:
    gaps = {
        gap: v if isinstance(v, str) else texts.number(v) for gap, v in complaint.values.items()
    }
    return texts.text(complaint.text_key, **gaps)


class Renderer:
    """Pages carry their styles and scripts, so each costs the server a single request."""

    def __init__(
        self,
        project: Path,
        image_url: Callable[[str, str], str],
        media_url: Callable[[str, str], str] = lambda study, name: "data:,",
    ) -> None:
        """Each address is made from a study's name and a file's name."""
        self._image_url, self._media_url = image_url, media_url
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(str(project)),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.globals["inline"] = cache(partial(_inline, project))

    def template(self, name: str, **context: Any) -> str:
        return self._environment.get_template(name).render(context)

    def _page(self, name: str, texts: Texts, study: Study | None = None, **context: Any) -> str:
        prose = partial(_prose, texts, partial(self._html_of, study))
        return self.template(name, t=texts.text, prose=prose, language=texts.language, **context)

    def _html_of(self, study: Study | None, markdown: str) -> str:
        images = images_in(markdown)
        if study and images and study.images.issuperset(images):
            return html_with_images(markdown, partial(self._image_url, study.name))
        return html_of(markdown)

    def notice(self, texts: Texts, reason: str, link: str = "", panel: Panel | None = None) -> str:
        """The page for someone who cannot start."""
        returning = panel is not None and asks_to_return(panel, texts, reason)
        return self._page(
            "consent/Closed.html", texts, reason=reason, link=link, returning=returning
        )

    def id_request(self, person: Participant, texts: Texts | None, typed: str | None) -> str:
        """In place of the last page, for a visitor who has not shown that it is theirs."""
        texts = texts or default_texts(person.language)
        return self._page("debrief/Identify.html", texts, typed=typed)

    def bare_exit(self, run: Run) -> str:
        """The last page of someone whose study can no longer be read."""
        person, texts = run.person, default_texts(run.person.language)
        return self._page(
            f"{LAST_PAGE}.html",
            texts,
            participant=person.participant,
            status=person.status,
            title="exit.title",
            passages=["exit.ended"],
            **way_back_view(run, texts),
        )

    def screen(
        self,
        procedure: Procedure,
        run: Run,
        values: Mapping[str, str] | None = None,
        complaints: Mapping[str, Complaint] | None = None,
        has_unsaved_answers: bool = False,
    ) -> str:
        """The run's current screen; after a refusal, with the answers given and the messages.

        With `has_unsaved_answers`, it says that changes to an earlier page came too late.
        """
        screen, turn = procedure.at(run)
        texts = turn.texts
        refused = dict(complaints or {})
        request_to_check = refused.pop(ANSWERS_CHECKED, None)
        errors = {name: _message(texts, complaint) for name, complaint in refused.items()}
        kept = {k: v[:MAX_FIELD_LENGTH].replace("\0", "") for k, v in (values or {}).items()}
        context = {
            "values": kept,
            "errors": errors,
            "answers_to_check": request_to_check.values["answers"] if request_to_check else [],
            "has_unsaved_answers": has_unsaved_answers,
            "values_on_page": partial(values_on_page, run),
            "named": {},  # The template notes here what it calls each refused field.
            "token": run.token,
            "participant": run.person.participant,
            "status": run.person.status,
            "progress": procedure.progress(run),
            "demo": run.person.model_simulated,
            "image_url": partial(self._image_url, procedure.study.name),
            "media_url": partial(self._media_url, procedure.study.name),
            "listen": texts.number(screen.listen) if screen.listen else "",
            "required_ms": partial(required_ms, listen=screen.listen),
            "max_plays": MAX_PLAYS,
            "is_recorded": is_recorded(turn),
            "max_pastes": MAX_PASTES,
        }
        context |= screen.view(turn)
        context["players"] = list(turn.players.values())
        return self._page(screen.template, texts, procedure.study, **context)
