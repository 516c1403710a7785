"""Check the rules of a panel that a study must keep before anyone is recruited there.

A study that breaks one still loads, so that people who are midway can finish and a lab can run it.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from recommender_core.errors import Finding, InputError, Objection
from recommender_core.experiment.duration import expected_minutes, screen_seconds
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.panel import ID_GAP, PROLIFIC, Panel, is_address, lacks_id
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.records import FAILED_COMPREHENSION
from recommender_core.experiment.screens.recommendations.price import PriceScreen
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence, sequences_of

_FEWEST_ATTEMPTS = 2
_INSTRUCTION_TYPES = ("consent", ASSIGN, "text", "quiz", "practice")
"""Steps of these types belong to a study's start, however long they take."""
_QUESTION_TYPES = ("questions", "page")
_LONGEST_ENTRY_SECONDS = 120
"""Steps with questions count as the study's start if together they take no longer than this."""
_LONG_STUDY_MINUTES = 5
"""From this length on, Prolific allows no consequences for a single failed attention check."""
_NOT_ON_PROLIFIC = 'For a lab or another panel, write type = "other" under [panel].'


def broken_rules(study: Study) -> list[InputError]:
    """Return the rules of its panel that the study breaks.

    They are Objections, which stop a launch, once the researcher has chosen a panel. Until then
    they are warnings.
    """
    if not study.fingerprint:  # The study did not load whole, so it cannot be timed.
        return []
    found = list(_faulty_return_addresses(study.panel))
    for sequence in sequences_of(study.plan):
        found += _unpayable_bonuses(study, sequence)
        if study.panel.type == PROLIFIC:
            found += _unfair_comprehension_checks(study, sequence)
            found += _unfair_attention_checks(study, sequence)
    file = study.folder / "study.toml"
    error_class = Objection if study.panel.is_named else InputError
    return [error_class(message, file=file, place=place) for place, message in dict.fromkeys(found)]


def paying_steps(screens: Iterable[Screen[Any]]) -> list[PriceScreen]:
    """Return the screens that promise a bonus."""
    return [
        screen for screen in screens if isinstance(screen, PriceScreen) and screen.settings.paid
    ]


def _faulty_return_addresses(panel: Panel) -> Iterator[Finding]:
    """Report addresses that the panel cannot use. No message repeats one: it may hold a token."""
    for status, code_or_address in panel.exits.items():
        if not is_address(code_or_address):
            continue
        place = f"{panel.section}.{status}"
        if panel.type == PROLIFIC:
            yield place, "Prolific needs a completion code for each exit. Replace the address."
        elif lacks_id(code_or_address, panel.id_parameter):
            cause = "This address has an example where the person's ID belongs"
            yield place, f"{cause}, so the panel could pay nobody. Write {ID_GAP} in its place."


def _unpayable_bonuses(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Check that all bonuses are in one currency, which the panel pays and the pages show."""
    steps = paying_steps(sequence.screens)
    if not steps:
        return
    panel = study.panel
    first = steps[0]
    for step in steps:
        place = f"steps.{step.name}.currency"
        written = step.settings.currency
        if not panel.can_pay(step.currency):
            payable = " or ".join(panel.currencies)
            cause = f"The pages promise a bonus in {written}, but {panel.name} pays in {payable}"
            cure = "Write your account's currency, and amounts such as 0.99."
            yield place, f"{cause}. {cure} {_NOT_ON_PROLIFIC}"
        elif step.currency != first.currency:
            cause = f"Bonuses are promised in {first.settings.currency} and in {written}"
            yield place, f"{cause}, and cannot be paid together. Use one currency."
    for texts in study.texts.values():
        if "{currency}" not in texts.text("price.money"):
            cause = f"`price.money` in texts/{texts.language}.toml leaves out {{currency}}"
            cure = "Add it, so that the pages show the currency that is paid."
            yield f"steps.{first.name}.currency", f"{cause}. {cure}"


def _unfair_comprehension_checks(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Check that each check of comprehension allows enough attempts, and comes before the work.

    Whoever fails such a check is asked to return the study unpaid.
    """
    seconds = screen_seconds(study, sequence)
    for cell in study.plan.paths_in(sequence.mode):
        screens = [screen for _, screen in sequence.met_in(cell)]
        for position, screen in enumerate(screens):
            if FAILED_COMPREHENSION not in screen.exits:
                continue
            place = f"steps.{screen.name}"
            if screen.settings.attempts < _FEWEST_ATTEMPTS:
                rule = f"Prolific requires at least {_FEWEST_ATTEMPTS} attempts at this check"
                yield f"{place}.attempts", f"{rule}. Allow more. {_NOT_ON_PROLIFIC}"
            if not _is_at_the_start(screens[:position], screens[position + 1 :], seconds):
                rule = "Prolific allows a check of comprehension only at the start of a study"
                cure = 'Move it before the tasks, or ask it in a step of type "questions"'
                yield place, f"{rule}, as whoever fails is not paid. {cure}. {_NOT_ON_PROLIFIC}"


def _is_at_the_start(
    earlier: list[Screen[Any]], later: list[Screen[Any]], seconds: dict[Screen[Any], float]
) -> bool:
    """Tell whether only instructions and a few questions come `earlier`, and some work `later`."""
    work_done = [screen for screen in earlier if screen.type not in _INSTRUCTION_TYPES]
    return (
        all(screen.type in _QUESTION_TYPES for screen in work_done)
        and sum(seconds[screen] for screen in work_done) <= _LONGEST_ENTRY_SECONDS
        and any(screen.type not in _INSTRUCTION_TYPES for screen in later)
    )


def _unfair_attention_checks(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Report each attention check that screens people out of a long study."""
    for step in sequence.steps:
        questionnaires = [study.questionnaires[name] for name in sequence.asked_in(step)]
        questions = [question for each in questionnaires for question in each.questions]
        for question in questions:
            ends_study = question.is_attention_check and question.can_screen_out
            if ends_study and expected_minutes(study, sequence.mode).longest >= _LONG_STUDY_MINUTES:
                message = (
                    f"Failing the attention check `{question.name}` ends the study. In a study of "
                    f"{_LONG_STUDY_MINUTES} minutes or more, Prolific lets no single check cost "
                    "anyone their reward. Remove its `screen_out`."
                )
                yield f"steps.{step.name}", message
