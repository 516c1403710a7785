"""Putting the screens, the design and the catalogue into one HTML file."""

import base64
import mimetypes
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.files.file_names import as_saved
from recommender_core.files.project import current_project
from recommender_core.study import Study
from recommender_core.study.readiness import launch_warnings
from recommender_core.tools.preview.screens import Shot, notices_in, screens_in
from recommender_core.tools.preview.stand_in import with_stand_in_models
from recommender_core.tools.preview.summary import design_of

MAX_ITEMS_LISTED = 200
_BLANK = "data:image/svg+xml,%3Csvg%20xmlns=%22http://www.w3.org/2000/svg%22/%3E"
"""A real image: a browser gives a broken one no width, and then shows its content in full."""


def preview_of(study: Study) -> str:
    names = sorted(study.images)
    # Each image is embedded once, in a style rule, however many screens show it.
    stubs = {name: f"{_BLANK}#{number}" for number, name in enumerate(names)}
    renderer = Renderer(current_project(), image_url=lambda _, name: stubs[name])
    experiment = Procedure(
        with_stand_in_models(study) if study.mode == PILOT else study, EXPERIMENT
    )
    procedures = [Procedure(study), experiment] if study.mode == PILOT else [experiment]
    styles: dict[str, None] = {}
    parts = []
    for language in study.plan.languages:
        shots = {p.mode.capitalize(): screens_in(p, renderer, language) for p in procedures}
        shots["Turned away"] = notices_in(experiment, renderer, language)
        for title, found in shots.items():
            screens = [_embedded(shot, styles) for shot in found]
            parts.append({"title": f"{title} ({language})", "lang": language, "screens": screens})
    source = Path(__file__).with_name("preview.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        study=study,
        design=design_of(study),
        warnings=[warning.located_in(study.folder) for warning in launch_warnings(study)],
        parts=parts,
        listed=study.catalogue.items[:MAX_ITEMS_LISTED],
        styles=map(Markup, styles),
        stubs=stubs,
        images=((stub, _data_url(study.folder / "images" / n)) for n, stub in stubs.items()),
    )


def _embedded(shot: Shot, styles: dict[str, None]) -> dict[str, Any]:
    page = shot.page
    styles.update(dict.fromkeys(str(style.string) for style in page.select("style")))
    return {
        "heading": page.h1.get_text(strip=True) + (f" ({shot.note})" if shot.note else ""),
        "task": shot.task[:1].upper() + shot.task[1:],
        "seen_by": shot.seen_by,
        "cut": shot.cut,
        "body": Markup(page.body.decode_contents()),
    }


def _data_url(path: Path) -> str:
    kind = mimetypes.guess_type(path.name)[0] or "image/webp"
    return f"data:{kind};base64,{base64.b64encode(as_saved(path).read_bytes()).decode()}"
