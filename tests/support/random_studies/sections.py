"""Add everything but single steps to a random study.toml: recommenders, factors and so on."""

import math

from recommender_core.experiment.plan.plan import all_steps
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.sequence import Sequence
from tests.support.random_studies.draft import NAMES, OPTIONS
from tests.support.random_studies.materials import NUMBER_COLUMNS, new_filter
from tests.support.random_studies.steps import DISPLAYS, STEPS, new_step

CODES = {
    "completed": "C0MPLETED",
    "no_consent": "N0CONSENT",
    "failed_comprehension": "FA1LED",
    "screened_out": "SCREENED0UT",
}
PANELS = [
    {"prolific": CODES},
    {"panel": {"type": "prolific", **CODES}},
    {
        "panel": {
            "type": "sona",
            "completed": "https://s.example/?credit_token=C0MPLETED&survey_code=X",
        }
    },
    {"panel": {"type": "connect", "completed": CODES["completed"]}},
    {"panel": {"type": "other", "completed": "https://panel.example/C0MPLETED?id={id}"}},
]
PLUGIN = """
def score(profile, items, context):
    answers = len(profile.choices) + len(profile.ratings) + len(profile.likes)
    return context.rng.random(len(items)) + answers * context.settings["bonus"]
"""
MOST_CELLS = 12
"""This limit counts orders too. With more cells, a small simulated sample leaves some empty."""


def add_panel(draft):
    draft.settings |= draft.pick(PANELS)


def add_groups_and_strata(draft):
    """Use the first entry question for the groups, for the strata, for both or for neither."""
    question = next(iter(draft.questionnaires.values()))["questions"][0]
    if draft.chance(0.7):
        labels = draft.some(question["options"], 2, 2)
        draft.settings["groups"] = {"question": question["name"], "labels": labels}
    if draft.chance(0.6):
        draft.steps_of_type("assign")[0]["strata"] = [question["name"]]


def add_recommender(draft):
    recommender = new_recommender(draft)
    name = draft.pick([*OPTIONS, "biased", "debiased"])
    draft.settings.setdefault("recommenders", {}).setdefault(name, recommender)


def new_recommender(draft):
    """Return a recommender that suits the steps so far, at times with re-ranking."""
    debias = draft.perhaps(
        method=draft.pick(["deconfounding", "projection", "subtraction"]),
        centre=draft.pick(["midpoint", "population"]),
        strength=draft.pick([0.5, 2]),
    )
    kinds = [
        {"type": "popular"},
        {"type": "best_rated"},
        {"type": "random"},
        {"type": "column", "column": draft.pick(NUMBER_COLUMNS)},
        {"type": "plugins/mine.py:score", "bonus": 2, "debrief": draft.words()},
    ]
    if draft.steps_of_type("ratings"):
        kinds += [{"type": "item_knn"}] * 2
    if draft.steps_of_type("choices", "favourites"):
        kinds += [{"type": "logit"} | draft.perhaps(fold_in_penalty=3)]
        if "groups" in draft.settings:
            kinds += [{"type": "logit", "debias": debias}] * 2
        kinds += [{"type": "placebo", "of": other} for other in draft.recommenders[-1:]]
    recommender = draft.pick(kinds)
    if recommender["type"].startswith("plugins/"):
        draft.files["plugins/mine.py"] = PLUGIN
    if draft.chance(0.2):
        recommender["only"] = new_filter(draft)
    if draft.chance(0.35):
        aim = {"type": draft.pick(["diversity", "long_tail", "calibration"])}
        on = draft.pick(["genres", "popularity"])
        optional = draft.perhaps(weight=draft.pick([0, 0.3, 1]), candidates=10, on=on)
        recommender["rerank"] = aim | optional
    return recommender


def add_rules_for_recommenders(draft):
    draft.settings["recommending"] = draft.perhaps(
        plugin_seconds=30,
        popularity="liked",
        exclude_own_items=False,
        centre="midpoint",
        separate_repeats=False,
    )


def add_between_factor(draft):
    """Add a factor between participants, and a step that depends on it."""
    factor = new_factor(draft)
    if factor:
        name, levels, types = factor
        draft.settings.setdefault("factors", {})[name] = levels
        step = step_that_varies(draft, draft.pick(types), {name: levels})
        draft.settings["steps"].append(step)


def add_block(draft):
    """Add a block of steps for one or two new within factors, or for those of an earlier block."""
    earlier = [part["for_each"] for part in draft.settings["steps"] if "for_each" in part]
    factors = {}
    steps = []
    if earlier and draft.chance(0.5):
        factors = {name: draft.settings["factors"][name]["levels"] for name in earlier[0]}
    else:
        for _ in range(draft.pick([1, 1, 1, 2])):
            factor = new_factor(draft)
            if not factor:
                continue
            name, levels, types = factor
            levels = factors[name] = levels[:2] if factors else levels
            draft.settings.setdefault("factors", {})[name] = {"levels": levels, "within": True}
            steps.append(step_that_varies(draft, draft.pick(types), {name: levels}))
    fewest = 0 if steps else 1
    for step_type in draft.some(["questions", "questions", "list", *STEPS], fewest, 1):
        place = draft.number(0, 2)
        steps.insert(place, new_step(draft, step_type, draft.between_factors | factors))
    if factors:
        draft.settings["steps"].append({"for_each": list(factors), "steps": steps})


def new_factor(draft):
    """Return a new factor's name, its levels, and the types of step that it suits.

    Return None if the study has too many cells for another factor.
    """
    if math.prod(map(len, draft.study.plan.assigned_in(EXPERIMENT).values())) > MOST_CELLS / 3:
        return None
    count = draft.pick([1, 2, 2, 2, 2, 2, 3, 3])
    ordinary = draft.name(), draft.some(OPTIONS, count, count), ["list", "questions", *STEPS]
    kinds = [
        *[ordinary] * 4,
        *[("recommender", draft.some(draft.recommenders, 2, 3), ["list", "list", "ranking"])] * 3,
        ("display", draft.some(DISPLAYS, 2, 3), ["anchors", "price"]),
        ("intervention", ["no", "yes"], ["text"]),
    ]
    return draft.pick(kind for kind in kinds if kind[0] not in draft.settings.get("factors", {}))


def step_that_varies(draft, step_type, factors):
    """Return a new step that depends on the one factor in `factors`."""
    ((name, levels),) = factors.items()
    step = new_step(draft, step_type, draft.between_factors | factors)
    if name not in ("recommender", "display") and f"'by': '{name}'" not in str(step):
        by_level = {"by": name} | {level: draft.words(f" {level}") for level in levels}
        step |= draft.pick([{"when": {name: levels[0]}}, {"title": by_level}])
    return step


def add_hypothesis(draft):
    """Add a hypothesis on any measure of the study, with rarer kinds of measure made likelier."""
    plan = draft.study.plan
    untreated = Sequence(plan, EXPERIMENT).untreated if draft.chance(0.9) else ()
    steps = [step.name for step in all_steps(plan.steps)]
    if draft.chance(0.5):  # The latest additions are the interactive ones.
        steps = steps[-4:]
    kinds = {}
    for measure in plan.measures:
        if measure.step not in untreated and measure.step in steps:
            kind = (
                measure.source,
                measure.type,
                measure.per_item,
                measure.per_list,
                not measure.question,
            )
            kinds.setdefault(kind, []).append(measure)
    outcome = draft.pick(draft.pick(kinds.values()))
    entry = next(iter(draft.questionnaires.values()))["questions"][0]
    levels = {name: factor.levels for name, factor in plan.factors.items()} | outcome.varied
    if draft.chance(0.3):
        levels |= plan.answer_options
    if draft.chance(0.3) or not levels:
        levels[entry["name"]] = entry["options"]
    compared = draft.some(levels, *draft.pick([(0, 0), (1, 1), (1, 1), (1, 1), (2, 2)]))
    declared = draft.settings.setdefault("hypotheses", [])
    hypothesis = {
        "name": draft.pick([f"h{len(declared)}", draft.pick(["NA", "Order", "TRUE", *NAMES[:5]])]),
        "outcome": _name_of(draft, outcome),
        "compare": {name: draft.some(levels[name], 2, 2) for name in compared},
        "expect": draft.pick(["different", "greater", "less", "equivalent"]),
    }
    if draft.chance(0.75) or hypothesis["expect"] == "equivalent":
        hypothesis["smallest_effect"] = draft.pick([0.1, 0.3, 0.8])
    if "seconds" in outcome.name:
        hypothesis |= draft.perhaps(log_times=False)
    others = [_name_of(draft, measure) for measure in plan.measures]
    if draft.chance(0.3):
        hypothesis["covariates"] = draft.some(others, 1, 2)
    if draft.chance(0.35):
        numbers = [measure for measure in plan.measures if measure.type == "number"]
        of_same_step = [measure for measure in numbers if measure.step == outcome.step]
        number = draft.pick(draft.pick([numbers, of_same_step or numbers]))
        hypothesis["slope"] = _name_of(draft, number)
    if plan.has_rounds and "round" not in compared and draft.chance(0.4):
        hypothesis["slope"] = "round"
    many = {name: list(levels[name]) for name in compared if len(levels[name]) > 2}
    if many and draft.chance(0.6):  # This makes it an omnibus test.
        hypothesis |= {"compare": hypothesis["compare"] | many, "expect": "different"}
    elif "slope" not in hypothesis and draft.chance(0.35):
        hypothesis["through"] = draft.pick(others)
    declared.append(hypothesis)


def _name_of(draft, measure):
    """Return a measure's name. An answer's name at times has its step in front."""
    is_answer = "." not in measure.name
    return f"{measure.step}.{measure.name}" if is_answer and draft.chance(0.3) else measure.name


def add_papers_analysis(draft):
    answers = [measure.name for measure in draft.study.plan.measures if measure.questionnaire]
    covariates = draft.perhaps(covariates=draft.some(answers, 1, 1))
    draft.settings["analysis"] = {"outcomes": draft.some(answers, 1, 2)} | covariates


def add_quality_rules(draft):
    flags = draft.some(["speeding", "straight_lining", "away", "pasted"], 1, 2)
    rules = draft.perhaps(record=False, straight_lining=4, exclude=flags, viewing=draft.chance(0.5))
    draft.settings["quality"] = rules


def add_debrief_passage(draft):
    factors = draft.some((draft.study.plan.factors | draft.study.plan.branches).items(), 0, 1)
    when = {name: factor.levels[0] for name, factor in factors}
    draft.settings["debrief"] = [{"name": draft.pick(NAMES), "when": when, "text": draft.words()}]
