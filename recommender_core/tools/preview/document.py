"""Put a study's pages, its design and its catalogue into one HTML file."""

import base64
import mimetypes
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import PILOT
from recommender_core.files.file_names import as_saved
from recommender_core.files.project import current_project
from recommender_core.study import Study
from recommender_core.study.in_words import summary_of
from recommender_core.study.readiness import launch_warnings
from recommender_core.tools.preview.example_participant import experiment_procedure
from recommender_core.tools.preview.pages import PreviewPage, distinct_pages, notice_pages

MAX_ITEMS_LISTED = 200
_BLANK_IMAGE = "data:image/svg+xml,%3Csvg%20xmlns=%22http://www.w3.org/2000/svg%22/%3E"
"""This is a real image, since a browser gives a broken one no width, and then shows it in full."""


def preview_of(study: Study) -> str:
    """Return the HTML of a document with every page of every condition and language."""
    # A page holds only a stub for each image. A style rule then puts the image in, so that it is
    # embedded once, however many pages show it.
    stubs = {name: f"{_BLANK_IMAGE}#{number}" for number, name in enumerate(sorted(study.images))}
    renderer = Renderer(current_project(), image_url=lambda _, name: stubs[name])
    experiment = experiment_procedure(study)
    procedures = [Procedure(study), experiment] if study.mode == PILOT else [experiment]
    styles: list[str] = []
    parts = []
    for language in study.plan.languages:
        pages_by_title = {
            procedure.mode.capitalize(): distinct_pages(procedure, renderer, language)
            for procedure in procedures
        }
        pages_by_title["Turned away"] = notice_pages(experiment, renderer, language)
        for title, pages in pages_by_title.items():
            for page in pages:
                styles += [str(style.string) for style in page.html.find_all("style")]
            screens = [_for_template(page) for page in pages]
            parts.append({"title": f"{title} ({language})", "lang": language, "screens": screens})
    source = Path(__file__).with_name("preview.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        study=study,
        design=summary_of(study),
        warnings=[warning.located_in(study.folder) for warning in launch_warnings(study)],
        parts=parts,
        listed=study.catalogue.items[:MAX_ITEMS_LISTED],
        styles=map(Markup, dict.fromkeys(styles)),
        stubs=stubs,
        images=((stub, _data_url(study.folder / "images" / n)) for n, stub in stubs.items()),
    )


def _for_template(page: PreviewPage) -> dict[str, Any]:
    """Return what preview.html shows of one page."""
    heading = page.html.h1.get_text(strip=True)
    return {
        "heading": f"{heading} ({page.note})" if page.note else heading,
        "task": page.task,
        "seen_by": page.seen_by,
        "cut": page.repeats_cut,
        "body": Markup(page.html.body.decode_contents()),
    }


def _data_url(path: Path) -> str:
    kind = mimetypes.guess_type(path.name)[0] or "image/webp"
    return f"data:{kind};base64,{base64.b64encode(as_saved(path).read_bytes()).decode()}"
