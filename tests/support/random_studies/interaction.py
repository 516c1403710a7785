"""Add to a random study what takes several parts at once: rounds, branches and answers as settings.

Each function in ADDITIONS adds one such mechanism.
"""

from tests.support.random_studies import questionnaires, sections
from tests.support.random_studies.steps import STEPS, new_step, plugin_note, reactions


def add_rounds(draft):
    draft.settings["steps"].append(_new_rounds(draft, {}))


def add_rounds_for_each(draft):
    """Add rounds that are repeated for each level of a new within factor."""
    factor = sections.new_factor(draft)
    if factor:
        name, levels, types = factor
        levels = levels[:2]  # More would only take longer.
        draft.settings.setdefault("factors", {})[name] = {"levels": levels, "within": True}
        block = _new_rounds(draft, {name: levels})
        if name != "recommender":
            block["steps"].append(
                sections.step_that_varies(draft, draft.pick(types), {name: levels})
            )
        draft.settings["steps"].append({"for_each": [name]} | block)


def _new_rounds(draft, within):
    """Return a block of rounds around a list that teaches, at times with a branch in each round."""
    rounds = 2 if within else draft.pick([2, 2, 3])
    factors = draft.between_factors | within
    if draft.chance(0.5):
        factors["round"] = [str(number) for number in range(1, rounds + 1)]
    steps = []
    if draft.chance(0.25):
        asking, branch = _new_branch(draft)
        steps, factors = [asking], factors | branch
    if draft.chance(0.25):
        steps += _steered_steps(draft, factors)
    else:
        step = new_step(draft, draft.pick(["list", "list", "compare"]), factors)
        steps.append(step | draft.pick([reactions(draft), reactions(draft), {"pick": True}]))
    steps += [new_step(draft, kind, factors) for kind in draft.some(["questions", *STEPS], 0, 1)]
    return {"rounds": rounds, "steps": steps}


def add_branch(draft):
    """Add a single choice, and a step that depends on its answer."""
    asking, branch = _new_branch(draft)
    steps = draft.settings["steps"]
    steps.insert(draft.pick([2, len(steps), len(steps)]), asking)
    steps.append(
        sections.step_that_varies(draft, draft.pick(["list", "questions", *STEPS]), branch)
    )


def _new_branch(draft):
    """Return a step that asks a single choice, and that question with its options."""
    name = questionnaires.new_for_settings(draft, [questionnaires.branching_choice(draft)])
    (question,) = draft.questionnaires[name]["questions"]
    step = {"name": draft.step_name(), "type": "questions", "ask": [name]}
    if draft.between_factors and draft.chance(0.2):  # Then the others go by the default.
        factor = draft.pick(draft.between_factors)
        step["when"] = {factor: draft.between_factors[factor][0]}
    return step, {question["name"]: list(question["options"])}


def add_controls(draft):
    draft.settings["steps"] += _steered_steps(draft, draft.between_factors, has_controls=True)


def add_answers_as_settings(draft):
    draft.settings["steps"] += _steered_steps(draft, draft.between_factors, has_controls=False)


def _steered_steps(draft, factors, has_controls=True):
    """Return a list whose recommender goes by answers, which are given beside it or before it."""
    recommender = sections.new_recommender(draft)
    own = f"steered_{len(draft.recommenders)}"
    questions = {
        "number": questionnaires.slider(draft, 0, 1, 0.25) | {"default": draft.pick([0, 0.5])},
        "filter": _filter_question(draft),
        "recommender": questionnaires.branching_choice(draft, [own, *draft.recommenders[:1]]),
    }
    questions = {use: questions[use] for use in draft.some(questions, 1, 3)}
    name = questionnaires.new_for_settings(draft, list(questions.values()))
    named = draft.questionnaires[name]["questions"]
    answers = {use: {"answer": each["name"]} for use, each in zip(questions, named, strict=True)}

    step = new_step(draft, "list", factors) | {"recommender": answers.get("recommender", own)}
    if "number" in answers:
        _set_a_number(draft, recommender, answers["number"])
    if "filter" in answers:
        filtered = draft.pick([recommender, *step.get("shelves", [])])
        filtered["only"] = {"organic": answers["filter"]}
    draft.settings.setdefault("recommenders", {})[own] = recommender
    asking = {"name": draft.step_name(), "type": "questions", "ask": [name]}
    if not has_controls:
        return [asking, step]
    step["controls"] = draft.one_of([name], []) if draft.chance(0.3) else [name]
    step.pop("ask_each", None)
    return [*draft.pick([[], [], [asking]]), step]


def _filter_question(draft):
    options = {"yes": draft.words(), "no": draft.words()}
    multiple = {"type": "multiple", "default": draft.pick([[], ["yes"]])}
    kind = draft.pick([multiple, multiple, {"type": "choice", "default": "no"}])
    return {"text": draft.words(), "options": options} | kind | draft.perhaps(shuffle=True)


def _set_a_number(draft, recommender, answer):
    if "bonus" in recommender:
        recommender["bonus"] = answer
    elif "debias" in recommender:
        recommender["debias"]["strength"] = answer
    else:
        recommender["rerank"] = {"type": draft.pick(["diversity", "long_tail"]), "weight": answer}


def add_growing_feed(draft):
    step = new_step(draft, "list", draft.between_factors)
    step = {key: value for key, value in step.items() if key not in ("shelves", "ask_each")}
    draft.settings["steps"].append(step | {"layout": "feed", "more": 2} | reactions(draft))


def add_reactions_side_by_side(draft):
    step = new_step(draft, "compare", draft.between_factors)
    draft.settings["steps"].append(step | reactions(draft))


def add_notes_from_a_plugin(draft):
    step = new_step(draft, draft.pick(["list", "list", "compare"]), draft.between_factors)
    draft.settings["steps"].append(step | {"note": plugin_note(draft)})


def add_scored_test(draft):
    draft.open_factors = draft.between_factors
    step = {"name": draft.step_name(), "type": "questions", "ask": [questionnaires.new_test(draft)]}
    draft.settings["steps"].append(step)


ADDITIONS = [
    add_rounds,
    add_branch,
    add_controls,
    add_scored_test,
    add_rounds_for_each,
    add_notes_from_a_plugin,
    add_growing_feed,
    add_answers_as_settings,
    add_reactions_side_by_side,
]
