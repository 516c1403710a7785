"""Put a study's pages, its design and its catalogue into one HTML file."""

import base64
import mimetypes
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from recommender_core.experiment.content.images import IMAGES
from recommender_core.experiment.content.small_images import LIMITS, ImageLimits, shrunk
from recommender_core.experiment.content.texts import direction_of
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import PILOT
from recommender_core.files.file_names import as_saved
from recommender_core.files.project import current_project
from recommender_core.models.plugins.budget import stand_in_remarks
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
    stubs: dict[str, str] = {}

    def stub_of(image: str) -> str:
        return stubs.setdefault(image, f"{_BLANK_IMAGE}#{len(stubs)}")

    renderer = Renderer(current_project(), image_url=lambda _, image: stub_of(image))
    experiment = experiment_procedure(study)
    procedures = [Procedure(study), experiment] if study.mode == PILOT else [experiment]
    styles_of_pages: dict[str, int] = {}
    parts: list[dict[str, Any]] = []
    for language in study.plan.languages:
        pages_by_title = {
            procedure.mode.capitalize(): distinct_pages(procedure, renderer, language)
            for procedure in procedures
        }
        pages_by_title["Turned away"] = notice_pages(experiment, renderer, language)
        for title, pages in pages_by_title.items():
            screens = [_for_template(page, styles_of_pages) for page in pages]
            parts.append({"title": f"{title} ({language})", "lang": language, "screens": screens})
    common_style = pages[0].html.head.style.string  # All pages begin with it.
    listed = study.catalogue.items[:MAX_ITEMS_LISTED]
    covers = {item.id: stub_of(f"small/{item.image}") for item in listed if item.image}
    shown = "".join(screen["body"] for part in parts for screen in part["screens"])
    in_use = {*re.findall(r'<img [^>]*src="([^"]+)"', shown), *covers.values()}
    source = Path(__file__).with_name("preview.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        study=study,
        design=summary_of(study),
        warnings=[warning.located_in(study.folder) for warning in launch_warnings(study)],
        stand_ins=stand_in_remarks(),
        parts=parts,
        listed=listed,
        covers=covers,
        direction_of=direction_of,
        common_style=Markup(common_style),
        styles_of_pages={number: Markup(rules) for rules, number in styles_of_pages.items()},
        own_style=Markup(study.style.for_page(lambda file: _data_url(study.folder / file))),
        images=(
            (stub, _image_as_sent(study, image)) for image, stub in stubs.items() if stub in in_use
        ),
    )


def _for_template(page: PreviewPage, styles: dict[str, int]) -> dict[str, Any]:
    """Return what preview.html shows of one page. Its own styles get a number in `styles`."""
    heading = page.html.h1.get_text(strip=True)
    _, of_this_page, _ = page.html.head("style")
    return {
        "heading": f"{heading} ({page.note})" if page.note else heading,
        "task": page.task,
        "seen_by": page.seen_by,
        "cut": page.repeats_cut,
        "look": styles.setdefault(str(of_this_page.string or ""), len(styles)),
        "body": Markup(page.html.body.decode_contents()),
    }


def _image_as_sent(study: Study, image: str) -> str:
    """Return a data URL of an image as the server would send it, such as `small/cover.png`."""
    size, _, name = image.rpartition("/")
    return _data_url(study.folder / IMAGES / name, LIMITS.get(size))


def _data_url(path: Path, limits: ImageLimits | None = None) -> str:
    small = shrunk(as_saved(path), limits) if limits else None
    kind = "image/jpeg" if small else mimetypes.guess_type(path.name)[0] or "image/webp"
    return f"data:{kind};base64,{base64.b64encode(small or as_saved(path).read_bytes()).decode()}"
