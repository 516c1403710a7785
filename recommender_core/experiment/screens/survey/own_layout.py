"""From a study's own template to checked HTML, with slots for what the built-in macros draw."""

import codecs
import difflib
import re
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import jinja2
from bs4 import BeautifulSoup
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from recommender_core.experiment.loaded_study import MAX_PAGE_BYTES, PAGES, Study
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.survey.own_controls import (
    bind_controls,
    hide_names,
    refill,
)
from recommender_core.experiment.screens.survey.own_markup import Notes, check_markup
from recommender_core.files.file_names import composed

_SLOT = re.compile("\ue000(\\d+)\ue001")  # Characters for private use, which no text holds.


@dataclass
class OwnPageLayout(Notes):
    markup: str = ""
    sources: list[str] = field(default_factory=list)
    """The template, and the files that it includes."""
    texts_used: set[str] = field(default_factory=set)
    showing_names: set[str] = field(default_factory=set)
    """The questions whose options keep their names, because a script or style relies on them."""

    def named(self, kind: str) -> list[str]:
        return list(dict.fromkeys(name for each, name in self.shown() if each == kind))

    def shown(self) -> list[tuple[str, str]]:
        """The slots that are left in the markup: one in a comment is not."""
        return [self.slots[int(number)] for number in _SLOT.findall(self.markup)]

    def html(self, draw: Callable[[str, str], str], values: Mapping[str, str]) -> Markup:
        """`draw` takes a slot's kind and name. `values` are those of a refused page."""
        markup = refill(self.markup, values) if values else self.markup
        return Markup(_SLOT.sub(lambda slot: str(draw(*self.slots[int(slot[1])])).strip(), markup))


class _Fault(Exception):
    pass


class _Texts:
    """A class, since Jinja would take `texts.items` of a dict for its method."""

    def __init__(self, texts: Mapping[str, str], used: set[str]) -> None:
        self._texts, self._used = texts, used

    def __getitem__(self, name: str) -> str:
        self._used.add(_known(name, self._texts, "among the step's `texts`"))
        return self._texts[name]


def _known(name: object, names: Collection[str], where: str) -> str:
    if str(name) not in names:
        nearest = difflib.get_close_matches(str(name), list(names), n=1)
        hint = f"Did you mean `{nearest[0]}`?" if nearest else "Add it there, or correct the name."
        raise _Fault(f"`{name}` is not {where}. {hint}")
    return str(name)


def laid_out(
    study: Study,
    template: str,
    language: str,
    texts: Mapping[str, str],
    questions: Sequence[Question],
    points: Mapping[str, int],
    hides_names: bool,
) -> OwnPageLayout:
    """What is wrong is in the layout's `faults`."""
    layout = OwnPageLayout(f"{PAGES}/{template}")

    def question(name: str) -> str:
        return layout.slot("question", _known(name, points, "a question of the step's `ask`"))

    def item(name: str) -> str:
        return layout.slot("item", _known(name, study.catalogue.ids, "an ID in items.csv"))

    environment = SandboxedEnvironment(
        loader=jinja2.FunctionLoader(lambda name: _source(study, name, layout)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.pop("lipsum")  # It is random, as is the filter below.
    environment.filters.pop("random")
    environment.globals.update(
        language=language, texts=_Texts(texts, layout.texts_used), question=question, item=item
    )
    try:
        written = environment.get_template(template).render()
    except Exception as error:  # A researcher's template may raise anything.
        layout.faults.append(_explained(error, layout.file))
        return layout
    page = BeautifulSoup(written, "html.parser")
    check_markup(page, study.folder, layout)
    bind_controls(page, questions, points, layout)
    if hides_names:
        layout.showing_names = hide_names(page, questions, layout)
    layout.markup = page.decode(formatter="minimal")
    placed = Counter(name for kind, name in layout.shown() if kind in ("question", "message"))
    for name in (name for name, count in placed.items() if count > 1):
        layout.faults.append(f"{layout.file}: The question `{name}` is placed twice. Remove one.")
    return layout


def _source(study: Study, name: str, layout: OwnPageLayout) -> tuple[str, str, None]:
    name = name.removeprefix(f"{PAGES}/")
    content = study.pages[_known(composed(name), study.pages, f"a file in {study.folder / PAGES}")]
    if len(content) > MAX_PAGE_BYTES:
        raise _Fault(f"`{name}` is over {MAX_PAGE_BYTES:,} bytes. Put images into images/.")
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        raise _Fault(f"`{name}` is not in UTF-8. Save it with that encoding.") from None
    layout.sources.append(name)
    return text, f"{PAGES}/{name}", None


def _explained(error: Exception, file: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"{f.filename}, line {f.lineno}" for f in frames if f.filename.startswith(f"{PAGES}/")]
    where = lines[-1] if lines else file
    if isinstance(error, _Fault):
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
