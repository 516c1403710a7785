"""Write the debrief for those who left early, as messages to send through the panel.

Someone who was misled and then dropped out never saw the last page, which would have told them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.content.panel_texts import plain_text
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.outline import recommender_choosers
from recommender_core.experiment.plan.panel import PLACEHOLDER
from recommender_core.experiment.records import ACTIVE, COMPLETED, ERASED, timestamp
from recommender_core.experiment.screens.parts.debrief_passages import (
    Draws,
    leavers_debrief,
    steps_met,
)
from recommender_core.experiment.screens.recommendations.compare import CompareScreen
from recommender_core.experiment.screens.recommendations.price import PriceScreen
from recommender_core.experiment.step_types import default_texts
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
    """Write one message and one list of IDs for each distinct debrief. Yield the lines to print.

    `texts` holds the study's texts by language, as far as they were found. `at_work` holds the IDs,
    in lower case, of those whom the panel still shows as taking part.
    """
    finished = {person.panel_id.casefold() for person in people if person.status == COMPLETED}
    owed = {}
    for person, passages in _passages_owed(export, people, texts):
        has_finished_another_visit = person.panel_id and person.panel_id.casefold() in finished
        if not has_finished_another_visit:
            owed[person] = passages

    # People get the same message if they share the panel study, the language and the passages.
    recipients: dict[tuple[str, str, tuple[str, ...]], set[str]] = defaultdict(set)
    for person, passages in owed.items():
        if person.panel_id and person.panel_id.casefold() not in at_work:
            recipients[person.panel_study, person.language, passages].add(person.panel_id)
    panel_studies = {panel_study for panel_study, _, _ in recipients}

    messages = []
    for number, group in enumerate(sorted(recipients), start=1):
        panel_study, language, passages = group
        ids_file = f"debrief_{number}_{language}_ids.txt"
        message_file = f"debrief_{number}_{language}_message.txt"
        ids = sorted(recipients[group])
        write_ids(draft / ids_file, ids)
        where = f" the panel's study {panel_study}" if len(panel_studies) > 1 else ""
        yield f"{len(ids)} left{where} early, and are owed a debrief: {out / ids_file}"
        if language in texts:
            message = _message(passages, texts[language])
            messages.append(message)
            (draft / message_file).write_text(message, "utf-8")
            yield f"  Send them {out / message_file}"
        else:
            yield f"  Their message needs the study's texts in `{language}`. Name its --folder."
    yield from _cautions(owed, messages)


def _cautions(owed: Collection[Payee], messages: Iterable[str]) -> Iterator[str]:
    """Yield what the researcher must know before sending these messages."""
    if any(PLACEHOLDER in message for message in messages):
        yield f"A message holds a {PLACEHOLDER}. Fill it in before you send it."
    without_id = [person for person in owed if not person.panel_id]
    if without_id:
        yield f"{len(without_id)} left early and are owed a debrief, but have no ID to write to."
    recent = [person for person in owed if _may_still_be_at_work(person)]
    if recent:
        yield (
            f"{len(recent)} who have not finished were here a short while ago. A debrief would "
            "give the study away, so send none until it is closed, and use a new export then."
        )


def _passages_owed(
    export: Export, people: Iterable[Payee], texts: Mapping[str, Texts]
) -> Iterator[tuple[Payee, tuple[str, ...]]]:
    """Yield each person who left early and is owed a debrief, with the keys of its texts."""
    events = export.events
    sent = events[events["event"] == "submitted"].sort_values("at", kind="stable")
    last_sent = dict(zip(sent["participant"], sent["step"], strict=True))
    recorded_lists = _recorded_lists(export)
    for person in people:
        if person.status in (COMPLETED, ERASED):
            continue
        last_step = _last_step_seen(person, last_sent.get(person.participant, ""))
        if not last_step:
            continue
        draws = _recommenders_met(person, last_step, recorded_lists)
        wording = texts.get(person.language) or default_texts(person.language)
        if passages := leavers_debrief(person.sequence, wording, person.cell, last_step, draws):
            yield person, tuple(passages)


def _recorded_lists(export: Export) -> dict[tuple[str, str], set[str]]:
    """Return the recommenders behind the lists that were stored, by participant and step."""
    rows = export.recommendations[["participant", "step", "recommender"]].drop_duplicates()
    found = defaultdict(set)
    for participant, step, recommender in rows.to_numpy():
        found[participant, step].add(recommender)
    return found


def _recommenders_met(
    person: Payee, last_step: str, recorded_lists: Mapping[tuple[str, str], set[str]]
) -> Draws:
    """Return the recommenders that the person met, or may have met, up to their last step.

    A page that draws two of three lists, or lets the person choose the recommender, has left no
    record of that unless it was sent.
    """
    known: set[str] = set()
    possible: set[str] = set()
    for placed, screen in steps_met(person.sequence, person.cell, last_step, person.branches_taken):
        is_drawn = isinstance(screen, CompareScreen) and screen.settings.shown < len(
            screen.recommenders
        )
        if is_drawn or any(recommender_choosers(screen.settings)):
            if drawn := recorded_lists.get((person.participant, placed.name)):
                known.update(drawn)
            else:
                possible.update(screen.recommenders)
        else:
            known.update(screen.recommenders)
    # They are put in the study's order, so that people who met the same ones share a message.
    met = [name for name in person.sequence.recommenders if name in known | possible]
    return Draws(
        recommenders=met,
        are_recommenders_certain=possible <= known,
        branches_taken=person.branches_taken,
        answers=person.answers,
    )


def _last_step_seen(person: Payee, last_sent: str) -> str:
    """Return the last step that the person saw, given the last one that they sent.

    Someone who took an exit sent their last page. Someone who dropped out saw one more.
    """
    page = person.sequence.pages.get(person.screen) if person.status == ACTIVE else None
    if page is None:
        return last_sent
    met = steps_met(person.sequence, person.cell, page.placed.name, person.branches_taken)
    screen = met[-1].screen
    # Someone who left at the rules of a price step has seen none of its predictions.
    if isinstance(screen, PriceScreen) and not screen.shows_items_on(page):
        return met[-2].placed.name
    return page.placed.name


def _may_still_be_at_work(person: Payee) -> bool:
    """Return whether the person has not finished, and sent a page too recently to count as gone."""
    now = datetime.now(UTC)
    patience = timedelta(minutes=person.sequence.plan.assignment.stale_after_minutes)
    is_recent = timestamp(now - patience) < person.last_seen_at <= timestamp(now)
    return person.status == ACTIVE and is_recent


def _message(passages: Iterable[str], texts: Texts) -> str:
    """Return the passages as plain text, under a line that says which study they are about."""
    keys = [key for key in ("interface.study_title", *passages) if key in texts]
    return plain_text("\n\n".join(texts.text(key) for key in keys)) + "\n"
