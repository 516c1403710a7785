"""Make a random study's steps. Each screen type has a function in STEPS that draws its settings."""

from tests.support.random_studies import questionnaires
from tests.support.random_studies.draft import NAMES
from tests.support.random_studies.materials import new_card, new_filter
from tests.support.random_studies.questionnaires import asked
from tests.support.studies import ROOT

DISPLAYS = sorted(path.stem for path in ROOT.glob("rating_displays/displays/*.html"))
ANCHORS = "high_artificial low_artificial high_perturbed low_perturbed accurate control".split()  # noqa: SIM905
NOTES_PLUGIN = """
def explain(profile, items, context):
    return [f"=<b>{len(profile.likes)}</b> likes, {context.settings}" for item in items]
"""
GAPS = ["", " {label}", " {year}", " {match}", " {because}"]


def add_entry(draft):
    """Add the entry questions before assignment, and at times one more step."""
    steps = [{"type": "questions", "ask": [questionnaires.new_entry_questions(draft)]}]
    if draft.chance(0.4):
        steps.append(new_step(draft, draft.pick(["questions", "questions", *STEPS]), {}))
    draft.settings["steps"][1:1] = steps


def add_step(draft, step_type):
    """Add a step of this type, mostly at the end and at times right before assignment."""
    steps = draft.settings["steps"]
    if draft.chance(0.5 if step_type in ("quiz", "practice") else 0.9):
        steps.append(new_step(draft, step_type, draft.between_factors))
    else:
        steps.insert(steps.index(draft.steps_of_type("assign")[0]), new_step(draft, step_type, {}))


def new_step(draft, step_type, factors):
    """Return a random step of this type, which may depend on `factors`, given with their levels."""
    draft.open_factors = factors
    step = {"type": step_type}
    if draft.chance(0.8) or draft.steps_of_type(step_type):
        step["name"] = draft.step_name()
    if factors and draft.chance(0.2):
        factor = draft.pick(factors)
        step["when"] = {factor: draft.some(factors[factor], 1, 2)}
    if draft.chance(0.2):
        step["title"] = draft.one_of(draft.words(" 1"), draft.words(" 2"))
    if draft.has_sound and step_type not in ("questions", "quiz", "text", "favourites"):
        step |= draft.perhaps(listen=1)
    if step_type not in ("questions", "quiz", "text"):
        card = draft.one_of(new_card(draft), new_card(draft))
        step |= draft.perhaps(card=card, badge=draft.one_of("seal", ""))
    return step | STEPS[step_type](draft)


def _questions(draft):
    return {"ask": draft.one_of(asked(draft), asked(draft))} | draft.perhaps(shuffle=True)


def _quiz(draft):
    optional = draft.perhaps(attempts=draft.one_of(1, 3), text=draft.words(), intro=draft.words())
    return {"ask": questionnaires.new_quiz(draft)} | optional


def _text(draft):
    if draft.chance(0.6):
        return {"text": draft.one_of(draft.words(" 1"), draft.words(" 2"))}
    term = draft.pick(NAMES)
    terms = {term: {"text": draft.words(), "tooltip": draft.words()}}
    return {"text": draft.words(f" {{{term}}}"), "terms": terms}


def _page(draft):
    """Write a page's own template, and return the settings of the step that shows it."""
    settings = {"template": f"page_{len(draft.files)}.html"} | draft.perhaps(ask=asked(draft))
    parts = ["<p>{{ texts.lead }}</p>", f'{{{{ item("{draft.pick(draft.items)}") }}}}']
    for name in settings.get("ask", []):
        first = draft.questionnaires[name]["questions"][0]
        parts.append(f'{{{{ question("{first["name"]}") }}}}')
    draft.files[f"pages/{settings['template']}"] = "\n".join(parts)
    return settings | {"texts": {"lead": draft.one_of(draft.words(" 1"), draft.words(" 2"))}}


def _practice(draft):
    return draft.perhaps(options=draft.one_of(2, 5), attempts=draft.one_of(1, 3))


def _choices(draft):
    return {"sets": draft.one_of(1, 2, 3)} | draft.perhaps(
        options=draft.one_of(2, 3),
        select=draft.one_of("random", "informative"),
        batch=draft.one_of(2, 10),
        question=draft.words(),
    )


def _favourites(draft):
    optional = draft.perhaps(at_most=draft.one_of(3, 6), per_page=draft.one_of(2, 60))
    return {"at_least": draft.one_of(1, 3)} | optional


def _ratings(draft):
    scale = dict(zip(("minimum", "maximum", "step"), draft.scale, strict=True))
    optional = draft.perhaps(per_page=draft.one_of(3, 20), ask_heard_before=False)
    return {"initial": draft.one_of(1, 4, 5)} | scale | optional


def _anchors(draft):
    counts = {anchor: draft.pick([0, 1, 1, 2]) for anchor in ANCHORS}
    return counts | _shown_ratings(draft) | draft.perhaps(per_page=10, perturbation=0.5)


def _shown_ratings(draft):
    """Return settings for how predicted ratings are shown, unless a factor decides the display."""
    if "display" in draft.open_factors:
        return {}
    return draft.perhaps(display=draft.one_of(*DISPLAYS), decimals=2, half_width=0.5)


def _recommender(draft):
    """Return the setting that names a step's recommender, unless a factor decides it."""
    if "recommender" in draft.open_factors or not draft.recommenders:
        return {}
    return {"recommender": draft.one_of(*draft.recommenders)}


def _list_settings(draft):
    """Return the settings that `list` and `compare` steps share."""
    note = draft.one_of(*(draft.words(gap) for gap in GAPS))
    optional = draft.perhaps(fresh=draft.one_of(True, False), note=note, ask_each=asked(draft))
    if draft.chance(0.1):
        optional["note"] = draft.one_of(plugin_note(draft), draft.words())
    if draft.chance(0.25):
        optional |= reactions(draft)
    return {"length": draft.one_of(1, 2, 4)} | optional


def plugin_note(draft):
    """Write a plug-in, and return the `note` that names it."""
    draft.files["plugins/why.py"] = NOTES_PLUGIN
    return {"from": "plugins/why.py:explain"} | draft.perhaps(tone="warm")


def reactions(draft):
    """Return the settings by which a step's items are liked, disliked or rated."""
    optional = draft.perhaps(learn=draft.one_of(True, False))
    if draft.chance(0.2):
        optional["at_least"] = 1
    if draft.chance(0.6):
        return {"react": draft.one_of("like", ["dislike"], ["like", "dislike"], "rate")} | optional
    if draft.steps_of_type("ratings"):  # Only then has the model the study's scale.
        optional |= draft.perhaps(display=draft.one_of(*DISPLAYS, ""))
    return {"react": "rate"} | optional


def _list(draft):
    pick = {"pick": draft.one_of(True, "optional", False)} if draft.chance(0.7) else {}
    settings = _recommender(draft) | _list_settings(draft) | _layout(draft)
    if pick and draft.chance(0.2):
        settings["learn"] = draft.one_of(True, False)
    return settings | pick | draft.perhaps(ask=asked(draft))


def _layout(draft):
    if draft.chance(0.6):
        return draft.perhaps(layout=draft.one_of("rows", "grid", "feed", "carousels"))
    shelves = [
        {"title": draft.words()}
        | draft.perhaps(only=new_filter(draft), recommender=draft.pick(draft.recommenders or ["x"]))
        for _ in range(draft.number(1, 3))
    ]
    return {"layout": draft.one_of("carousels", "carousels", "grid"), "shelves": shelves}


def _ranking(draft):
    places = {key: draft.number(0, 3) for key in ("top", "rerank_top", "rerank_bottom")}
    if draft.chance(0.3):
        return {"random": draft.one_of(2, 4)}
    return _recommender(draft) | places


def _compare(draft):
    lists = draft.some(draft.recommenders, 2, 4)
    shown = draft.number(2, 3) if len(lists) > 2 else 2
    settings = {"lists": lists}
    if shown < len(lists):
        settings["show"] = shown
    if shown == 2:
        settings["lists"] = draft.one_of(lists, draft.some(draft.recommenders, 2, 2))
    if draft.chance(0.7):
        settings["ask"] = [questionnaires.new_comparison(draft, shown)]
    return settings | _list_settings(draft) | {"pick": draft.one_of(True, True, False)}


def _price(draft):
    lists = [
        step.get("name", step["type"]) for step in draft.steps_of_type("list", "compare", "ranking")
    ]
    if lists and draft.chance(0.5):
        settings = {"of": draft.pick(lists)}
    else:
        settings = {"items": draft.one_of(1, 2, 4)}
    if draft.chance(0.6):
        settings |= {"anchors": draft.some(ANCHORS, 1, 3)} | _shown_ratings(draft)
    if draft.chance(0.4):
        settings |= {"paid": True, "delivery": draft.words()} | draft.perhaps(endowment=25)
    money = draft.perhaps(maximum=draft.one_of(0.5, 20), currency=draft.pick("£$€"))
    return settings | money | draft.perhaps(ask_each=asked(draft))


STEPS = {
    "list": _list,
    "questions": _questions,
    "compare": _compare,
    "text": _text,
    "price": _price,
    "practice": _practice,
    "anchors": _anchors,
    "quiz": _quiz,
    "ranking": _ranking,
    "page": _page,
    "choices": _choices,
    "ratings": _ratings,
    "favourites": _favourites,
}
"""This holds every screen type but `consent` and `assign`, which each study has once."""
