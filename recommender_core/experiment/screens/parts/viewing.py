"""Record which items of a list come into view, for how long, and which are opened.

An item is in view while half of its card is on the screen and the tab is visible. The browser sends
each such spell as an action. A step's state sums them under `seen`, and lists the `opened` items.
"""

from collections.abc import Iterable, Iterator

from recommender_core.experiment.narrator import Facts, Narrator
from recommender_core.experiment.plan.plan import Measure, Plan, all_steps
from recommender_core.experiment.records import Measurement
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.picks import yes_or_no_measure
from recommender_core.experiment.screens.visit import PageVisit

VIEW = "view"
OPEN = "open"
WATCHED = "ms_watched"
"""The page's script fills in this field, so that seeing nothing differs from reporting nothing."""
_MEASURES = ("opened", "seconds_seen")
_LONGEST_SPELL_MS = 24 * 3600 * 1000


def logs_actions(plan: Plan) -> bool:
    """Say whether any step logs what people do before they send its page, besides their choices."""
    return any(
        step.type == "favourites" or step.settings.keys() & {"react", "controls", "more"}
        for step in all_steps((*plan.steps, *plan.pilot))
    )


def records_viewing(plan: Plan) -> bool:
    """Say whether the study records this. If so, all its lists do, and its consent page says so."""
    steps = [*plan.steps_of_type("list"), *plan.steps_of_type("compare")]
    if not steps or plan.quality.viewing is not None:
        return bool(steps and plan.quality.viewing)
    measures = {f"{step.name}.{measure}" for step in steps for measure in _MEASURES}
    is_needed = any(measures.intersection(each.measures) for each in plan.hypotheses)
    return is_needed or plan.has_rounds or logs_actions(plan)


def viewing_facts(n: Narrator) -> Facts:
    """Say that viewing is recorded, if it is."""
    if not records_viewing(n.plan):
        return {}
    t = n.tense
    fact = f"The page {t.records} for how long each {n.item} {t.is_} in view"
    if any(measure.name == f"{measure.step}.opened" for measure in n.plan.measures):
        fact += f", and whether its description {t.is_} opened"
    return {"viewing": f"{fact}."}


def viewing_measures(step: str, can_be_opened: bool) -> Iterator[Measure]:
    """Yield the measures of each item. Only a description that is cut can be opened."""
    meaning = "Seconds for which the item was in view, while the tab was visible"
    yield Measure(name=f"{step}.seconds_seen", step=step, per_item=True, meaning=meaning)
    if can_be_opened:
        yield yes_or_no_measure(step, "opened", "Whether its description was opened", per_item=True)


def note_view(visit: PageVisit, item: str, action: Action) -> float:
    """Add a spell in view, whose value is in milliseconds, and return it in seconds."""
    is_number = action.value.isascii() and action.value.isdigit()
    if not is_number or len(action.value) > 9 or int(action.value) > _LONGEST_SPELL_MS:
        raise Refused
    seconds = int(action.value) / 1000
    seen = visit.state.setdefault("seen", {})
    seen[item] = round(seen.get(item, 0) + seconds, 3)
    return seconds


def note_opening(visit: PageVisit, item: str) -> None:
    opened = visit.state.setdefault("opened", [])
    if item not in opened:
        opened.append(item)


def viewing_rows(visit: PageVisit, items: Iterable[str], can_be_opened: bool) -> list[Measurement]:
    """Return each item's values. A browser without scripts has reported nothing, and gets none."""
    if "seen" not in visit.state:
        return []
    seen, opened = visit.state["seen"], visit.state.get("opened", ())
    rows = []
    for item in items:
        rows.append(Measurement(measure="seconds_seen", item=item, value=seen.get(item, 0.0)))
        if can_be_opened:
            rows.append(Measurement(measure="opened", item=item, value=float(item in opened)))
    return rows
