"""Write small studies around one file of questions, for tests of rounds, branches and answers."""

import tomlkit

from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.study import load_study
from tests.study.findings import listed_for
from tests.support.studies import ROOT

RENDERER = Renderer(ROOT, lambda *_: "data:,")
ASSIGN = {"type": "assign"}
LISTS = {
    "best": {"type": "column", "column": "quality", "debrief": "The best films."},
    "chance": {"type": "random", "debrief": "Films drawn by lot."},
}
_ITEMS = ["item,title,genres,quality"] + [
    f"i{number},Film {number},{'comedy' if number % 2 else 'drama'},{number}"
    for number in range(60)
]


def choice(*options, **more):
    return {"type": "choice", "options": {name: name.title() for name in options}} | more


def multiple(*options, **more):
    return choice(*options, **more) | {"type": "multiple"}


def slider(minimum=0, maximum=1, step=0.125, **more):
    return {"type": "slider", "minimum": minimum, "maximum": maximum, "step": step} | more


def asking(*questions, **more):
    """Return a step that is named after its first question."""
    return {"name": f"ask_{questions[0]}", "type": "questions", "ask": list(questions)} | more


def text(name, **more):
    return {"name": name, "type": "text", "text": f"This is {name}."} | more


def listing(**more):
    return {"name": "offer", "type": "list", "recommender": "best", "length": 3} | more


def write_survey(folder, steps, questions=None, files=None, **tables):
    """Write a study in which each question has a questionnaire of its own name.

    It has a catalogue only if it has recommenders.
    """
    written = {
        f"questionnaires/{name}.toml": tomlkit.dumps(
            {"questions": [{"name": name, "text": f"About {name}?"} | question]}
        )
        for name, question in (questions or {}).items()
    }
    settings = {"format": 2, "title": "Survey", "steps": [{"type": "consent"}, *steps]}
    written["study.toml"] = tomlkit.dumps(settings | tables)
    if "recommenders" in tables:
        written["items.csv"] = "\n".join(_ITEMS)
    for name, content in (written | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    return folder


def survey(folder, *arguments, **more):
    return load_study(write_survey(folder, *arguments, **more))


def findings(folder, *arguments, **more):
    return listed_for(write_survey(folder, *arguments, **more))


def html_of(walk, **more):
    return RENDERER.screen(walk.procedure, walk.run, **more)


def pages_met(walk, **answers):
    """Finish the study, and return its pages after the consent.

    Each of `answers` lists what to answer to a question, one entry for each time that it is asked.
    """
    left = {name: list(given) for name, given in answers.items()}
    pages = []
    walk.submit()
    while walk.person.screen != "exit":
        pages.append(walk.person.screen)
        screen, visit = walk.procedure.at(walk.run)
        on_page = screen.questions_on_page(visit) if screen.asks else []
        named = [asked for asked in on_page if asked.question.name in left]
        walk.submit(**{asked.field: left[asked.question.name].pop(0) for asked in named})
    return pages
