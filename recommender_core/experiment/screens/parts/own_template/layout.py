"""Render a study's own template to checked HTML, with slots for what the project draws.

A slot is a numbered mark in the HTML. It stands for a question, an item, an image or a player, and
is filled each time that the page is shown.
"""

import codecs
import re
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from recommender_core.errors import nearest_name
from recommender_core.experiment.loaded_study import MAX_PAGE_BYTES, PAGES, Study
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.parts.own_template.controls import (
    bind_controls,
    hide_names,
    refill,
)
from recommender_core.experiment.screens.parts.own_template.markup import (
    TemplateNotes,
    check_markup,
    parse_html,
)
from recommender_core.files.file_names import composed

_SLOT = re.compile("\ue000(\\d+)\ue001")  # Characters for private use, which no text holds.


@dataclass
class OwnPageLayout(TemplateNotes):
    """An OwnPageLayout is a template as it was rendered in one language."""

    markup: str = ""
    sources: list[str] = field(default_factory=list)
    """The names of the template and of the files that it includes."""
    texts_used: set[str] = field(default_factory=set)
    showing_names: set[str] = field(default_factory=set)
    """The questions whose options keep their names, because a script or style relies on them."""

    def names_of(self, kind: str) -> list[str]:
        """Return the names in the slots of one kind, such as the IDs for "item"."""
        return list(dict.fromkeys(name for each, name in self.slots_in_markup() if each == kind))

    def slots_in_markup(self) -> list[tuple[str, str]]:
        """Return the kind and name of each slot in the markup. One in a comment is gone."""
        return [self.slots[int(number)] for number in _SLOT.findall(self.markup)]

    def html(self, draw: Callable[[str, str], str], values: Mapping[str, str]) -> Markup:
        """Return the HTML, with each slot filled by `draw(kind, name)`.

        `values` are the fields of a refused page, which are put back into its controls.
        """
        markup = refill(self.markup, values) if values else self.markup

        def filled(slot: re.Match[str]) -> str:
            kind, name = self.slots[int(slot[1])]
            return str(draw(kind, name)).strip()

        return Markup(_SLOT.sub(filled, markup))


class _TemplateFault(Exception):
    """A _TemplateFault is a mistake in a template, with a message for its author."""


class _TemplateTexts:
    """This is what a template knows as `texts`. It notes which texts are used.

    A dictionary would not do, since Jinja would take `texts.items` for its method.
    """

    def __init__(self, texts: Mapping[str, str], used: set[str]) -> None:
        self._texts, self._used = texts, used

    def __getitem__(self, name: str) -> str:
        self._used.add(_require(name, self._texts, "among the step's `texts`"))
        return self._texts[name]


def _require(name: object, names: Collection[str], where: str) -> str:
    """Return the name if it is one of `names`. Otherwise say that it is not `where`."""
    if str(name) not in names:
        nearest = nearest_name(str(name), names)
        hint = f"Did you mean `{nearest}`?" if nearest else "Add it there, or correct the name."
        raise _TemplateFault(f"`{name}` is not {where}. {hint}")
    return str(name)


def lay_out(
    study: Study,
    template: str,
    language: str,
    texts: Mapping[str, str],
    questions: Sequence[Question],
    points: Mapping[str, int],
    hides_names: bool,
) -> OwnPageLayout:
    """Render and check a template. Whatever is wrong with it is in the layout's `faults`.

    `points` gives the number of points on each question's scale, by the question's name. With
    `hides_names`, the options' names are kept out of the page's source where that is safe.
    """
    layout = OwnPageLayout(f"{PAGES}/{template}")

    def question(name: str) -> str:
        return layout.slot("question", _require(name, points, "a question of the step's `ask`"))

    def item(name: str) -> str:
        return layout.slot("item", _require(name, study.catalogue.ids, "an ID in items.csv"))

    environment = SandboxedEnvironment(
        loader=jinja2.FunctionLoader(lambda name: _read_template(study, name, layout)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.pop("lipsum")  # It is random, as is the filter below.
    environment.filters.pop("random")
    environment.globals.update(
        language=language,
        texts=_TemplateTexts(texts, layout.texts_used),
        question=question,
        item=item,
    )
    try:
        written = environment.get_template(template).render()
    except Exception as error:  # A researcher's template may raise anything.
        layout.faults.append(_explain(error, layout.file))
        return layout
    page = parse_html(written)
    check_markup(page, study.folder, layout)
    bind_controls(page, questions, points, layout)
    if hides_names:
        layout.showing_names = hide_names(page, questions, layout)
    layout.markup = page.decode(formatter="minimal")
    placed = Counter(
        name for kind, name in layout.slots_in_markup() if kind in ("question", "message")
    )
    for name, count in placed.items():
        if count > 1:
            fault = f"The question `{name}` is placed twice. Remove one."
            layout.faults.append(f"{layout.file}: {fault}")
    return layout


def _read_template(study: Study, name: str, layout: OwnPageLayout) -> tuple[str, str, None]:
    """Return a file of pages/ as Jinja wants it: its text, its name, and no check for changes."""
    name = name.removeprefix(f"{PAGES}/")
    content = study.pages[
        _require(composed(name), study.pages, f"a file in {study.folder / PAGES}")
    ]
    if len(content) > MAX_PAGE_BYTES:
        raise _TemplateFault(f"`{name}` is over {MAX_PAGE_BYTES:,} bytes. Put images into images/.")
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        raise _TemplateFault(f"`{name}` is not in UTF-8. Save it with that encoding.") from None
    layout.sources.append(name)
    return text, f"{PAGES}/{name}", None


def _explain(error: Exception, file: str) -> str:
    """Put an error from a template into words, with the line where it arose."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(f"{PAGES}/")]
    where = f"{own[-1].filename}, line {own[-1].lineno}" if own else file
    if isinstance(error, _TemplateFault):
        return f"{where}: {error}"
    if isinstance(error, jinja2.TemplateSyntaxError):
        cure = "Correct it, or put {% raw %} and {% endraw %} around braces that are no Jinja."
        return f"{where}: This is no valid Jinja: {error.message}. {cure}"
    if isinstance(error, jinja2.UndefinedError):
        offered = 'language, texts.NAME, question("NAME") and item("ID")'
        return f"{where}: {error}. A template knows {offered}."
    if isinstance(error, RecursionError):
        return f"{file}: It includes or calls itself without end. Correct it."
    return f"{where}: It cannot be shown: {error}. Correct it."
