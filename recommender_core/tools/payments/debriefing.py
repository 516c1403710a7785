"""The debrief for those who left early, as messages to send through the panel."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.content.panel_texts import plain_text
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.plan.panel import PLACEHOLDER
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.records import ACTIVE, COMPLETED, ERASED, timestamp
from recommender_core.experiment.screens.debrief.passages import Draws, leavers_debrief, steps_met
from recommender_core.experiment.screens.recommendations.compare import CompareScreen
from recommender_core.experiment.screens.recommendations.price import PriceScreen
from recommender_core.study.languages import default_texts
from recommender_core.tools.payments.approvals import write_ids
from recommender_core.tools.payments.people import Payee


def write_debriefs(
    export: Export,
    people: Sequence[Payee],
    texts: Mapping[str, Texts],
    at_work: Collection[str],
    draft: Path,
    out: Path,
) -> Iterator[str]:
    """Write one message and one list of IDs for each debrief that differs, and tell of them.

    `texts` holds the study's texts by language, as far as they were found. `at_work` holds the IDs,
    in lower case, of those whom the panel still shows as taking part.
    """
    finished = {person.panel_id.casefold() for person in people if person.status == COMPLETED}
    owed = {
        person: passages
        for person, passages in _passages_owed(export, people, texts)
        if not person.panel_id or person.panel_id.casefold() not in finished
    }
    groups: dict[tuple[str, str, tuple[str, ...]], set[str]] = defaultdict(set)
    for person, passages in owed.items():
        if person.panel_id and person.panel_id.casefold() not in at_work:
            groups[person.panel_study, person.language, passages].add(person.panel_id)
    messages = []
    for number, ((study, language, passages), ids) in enumerate(sorted(groups.items()), start=1):
        stem = f"debrief_{number}_{language}"
        write_ids(draft / f"{stem}_ids.txt", sorted(ids))
        where = f" the panel's study {study}" if len({key[0] for key in groups}) > 1 else ""
        yield f"{len(ids)} left{where} early, and are owed a debrief: {out / f'{stem}_ids.txt'}"
        if language in texts:
            messages.append(_message(passages, texts[language]))
            (draft / f"{stem}_message.txt").write_text(messages[-1], "utf-8")
            yield f"  Send them {out / f'{stem}_message.txt'}"
        else:
            yield f"  Their message needs the study's texts in `{language}`. Name its --folder."
    if any(PLACEHOLDER in message for message in messages):
        yield f"A message holds a {PLACEHOLDER}. Fill it in before you send it."
    if nameless := sum(not person.panel_id for person in owed):
        yield f"{nameless} left early and are owed a debrief, but have no ID to write to."
    if recent := sum(map(_may_still_be_at_work, owed)):
        yield (
            f"{recent} who have not finished were here a short while ago. A debrief would give the "
            "study away, so send none until it is closed, and use a new export then."
        )


def _passages_owed(
    export: Export, people: Iterable[Payee], texts: Mapping[str, Texts]
) -> Iterator[tuple[Payee, tuple[str, ...]]]:
    events = export.events
    sent = events[events["event"] == "submitted"].sort_values("at", kind="stable")
    last_sent = dict(zip(sent["participant"], sent["step"], strict=True))
    on_record = _lists_on_record(export)
    for person in people:
        if person.status in (COMPLETED, ERASED):
            continue
        last_step = _last_step_seen(person, last_sent.get(person.participant, ""))
        if not last_step:
            continue
        draws = _draws_of(person, last_step, on_record)
        wording = texts.get(person.language) or default_texts(person.language)
        if passages := leavers_debrief(person.sequence, wording, person.cell, last_step, draws):
            yield person, tuple(passages)


def _lists_on_record(export: Export) -> dict[tuple[str, str], set[str]]:
    """By participant and step: the recommenders behind the lists that stood side by side."""
    rows = export.conditions
    rows = rows[(rows["factor"] == RECOMMENDER) & rows["list"].notna()]
    found = defaultdict(set)
    for participant, step, recommender in rows[["participant", "step", "level"]].to_numpy():
        found[participant, step].add(recommender)
    return found


def _draws_of(
    person: Payee, last_step: str, on_record: Mapping[tuple[str, str], set[str]]
) -> Draws:
    """A page that draws two of three lists has left no record of them unless it was sent."""
    known: set[str] = set()
    possible: set[str] = set()
    for placed, screen in steps_met(person.sequence, person.cell, last_step):
        if isinstance(screen, CompareScreen) and screen.settings.shown < len(screen.recommenders):
            drawn = on_record.get((person.participant, placed.name))
            known.update(drawn or ())
            possible.update(drawn or screen.recommenders)
        else:
            known.update(screen.recommenders)
    # In the study's order, so that those who met the same ones share a message.
    met = [name for name in person.sequence.recommenders if name in known | possible]
    return Draws(recommenders=met, are_recommenders_certain=possible <= known)


def _last_step_seen(person: Payee, last_sent: str) -> str:
    """Whoever dropped out saw a page that they never sent. Whoever took an exit sent their last."""
    page = person.sequence.pages.get(person.screen) if person.status == ACTIVE else None
    if page is None:
        return last_sent
    met = steps_met(person.sequence, person.cell, page.placed.name)
    if isinstance(met[-1].screen, PriceScreen) and not met[-1].screen.shows_items_on(page):
        return met[-2].placed.name
    return page.placed.name


def _may_still_be_at_work(person: Payee) -> bool:
    now = datetime.now(UTC)
    patience = timedelta(minutes=person.sequence.plan.assignment.stale_after_minutes)
    is_recent = timestamp(now - patience) < person.last_seen_at <= timestamp(now)
    return person.status == ACTIVE and is_recent


def _message(passages: Iterable[str], texts: Texts) -> str:
    """A panel's messages are plain text, and need a line that says which study they are about."""
    keys = [key for key in ("interface.study_title", *passages) if key in texts]
    return plain_text("\n\n".join(texts.text(key) for key in keys)) + "\n"
