"""Write the whole folder of `recstudy payments` from an export."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from recommender_core.analysis.export.tables import Export
from recommender_core.errors import InputError
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.plan.participant_ids import clean_id
from recommender_core.experiment.records import COMPLETED
from recommender_core.files.results import new_folder
from recommender_core.study import load_study
from recommender_core.tools.payments.approvals import (
    Approvals,
    approvals_by_panel_study,
    read_submissions,
    visits_of,
    write_approvals,
    write_sona_credit,
)
from recommender_core.tools.payments.bonus_lists import options_once_sent, write_bonuses
from recommender_core.tools.payments.bonuses import bonuses_in, lists_in
from recommender_core.tools.payments.debriefing import write_debriefs
from recommender_core.tools.payments.ledger import Ledger
from recommender_core.tools.payments.people import Payee, people_in


@dataclass(frozen=True, kw_only=True)
class PaymentOptions:
    """Hold the options of `recstudy payments`, under the names that they have there."""

    study: str | None
    sessions: Sequence[str]
    include_tests: bool
    prolific: Sequence[Path]
    """These files are Prolific's demographic exports."""
    paid: Sequence[Path]
    """The researcher has sent these lists of bonuses, or all lists in these folders."""
    list_again: bool
    """If true, any past list that is not among `paid` was never sent."""
    folder: Path | None
    """The study's folder has the texts for the debriefs. By default it is found by name."""


def write_payout(everyone: Export, options: PaymentOptions, out: Path) -> list[str]:
    """Write every list, and return the lines to print. They are also saved in summary.txt."""
    chosen = everyone.select(options.study, options.sessions, options.include_tests)
    chosen = _with_usable_ids(chosen)
    # Whoever arrived under devserver was rehearsing.
    export = chosen.of_people((chosen.participants["devserver"] != 1) | options.include_tests)
    submissions = read_submissions(options.prolific) if options.prolific else None
    approvals = Approvals(visits_of(export.participants), submissions)
    by_panel_study = approvals_by_panel_study(export, submissions)
    people = list(people_in(export))
    bonuses = bonuses_in(export, people)
    ledger = Ledger.gather(bonuses, out, options.paid)
    _refuse_to_replace_lists(out, options, ledger)
    if options.list_again:
        ledger.forget_unsent(out)
    texts, notes_on_texts = _texts_of(export, options.folder)

    lines = []
    if export.simulated:
        lines.append("These participants are simulated. Pay no one from these lists.")
    with new_folder(out) as draft:
        approvals.write(draft)
        lines.append(f"{len(approvals.approved)} to approve: {out / 'approve.txt'}")
        lines += write_approvals(export, by_panel_study, draft, out)
        if bonuses:
            lines += write_bonuses(bonuses, by_panel_study, ledger, options.list_again, draft, out)
        if ledger.unmatched:
            lines.append(
                f"{len(ledger.unmatched)} of those already paid match nobody's bonus in this "
                f"study, such as {min(ledger.unmatched)}."
            )
        lines += write_sona_credit(export, draft, out)
        lines += _notes_on_those_not_approved(approvals, people, out)
        debriefs = list(write_debriefs(export, people, texts, approvals.at_work, draft, out))
        if debriefs:
            lines += [*debriefs, *notes_on_texts]
        lines += _notes_on_those_left_out(everyone, chosen, export)
        (draft / "summary.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
        ledger.save_part(draft)
        if not export.simulated:
            ledger.save()
    return lines


def _with_usable_ids(export: Export) -> Export:
    """Return the export with every ID left empty that no panel could pay, such as [ID]."""
    people = export.participants
    usable = people["prolific_pid"].map(clean_id).notna()
    ids = people["prolific_pid"].where(usable, "")
    return replace(export, participants=people.assign(prolific_pid=ids))


def _refuse_to_replace_lists(out: Path, options: PaymentOptions, ledger: Ledger) -> None:
    """Raise InputError if `out` holds lists of bonuses that were sent, or may have been.

    A folder's name must stand for one batch of bonuses, because --paid names a batch by it. So the
    name is not free while the fate of its lists is unknown, even if they were deleted.
    """
    lists = [path for path in lists_in(out) if path.stat().st_size]
    named_as_paid = {path.resolve() for path in options.paid}
    was_sent = any(path.resolve() in named_as_paid for path in (out, *lists))
    was_used = bool(lists or ledger.unconfirmed_in(out))
    may_be_replaced = options.list_again and not was_sent
    if was_used and not may_be_replaced:
        raise InputError(
            "Bonuses were listed in this folder, and a bonus sent twice is paid twice. If you sent "
            f"them, add {options_once_sent(out)}. If you did not, and want them replaced, add "
            "--list-again and do not name them with --paid.",
            file=out,
        )


def _texts_of(export: Export, given: Path | None) -> tuple[Mapping[str, Texts], list[str]]:
    """Return the study's texts by language, and any notes on them for the researcher.

    There are none if the folder is missing or broken, because nobody's pay should wait for that.
    """
    if export.participants.empty:
        return {}, []
    folder = given or Path("studies", export.description.name)
    if not (folder / "study.toml").is_file():
        if given:
            raise InputError("There is no study.toml here. Name the study's folder.", file=given)
        return {}, []
    try:
        study = load_study(folder)
    except InputError as error:
        return {}, [f"The study's folder cannot be read: {error.problems[0]}"]
    if set(export.participants["study_fingerprint"]) != {study.fingerprint}:
        return study.texts, [f"{folder} has changed since some took part. Read each message first."]
    return study.texts, []


def _notes_on_those_not_approved(
    approvals: Approvals, people: Sequence[Payee], out: Path
) -> Iterator[str]:
    """Yield a line on each kind of person who is not approved, and on Prolific's records."""
    if barred := len(approvals.completed) - len(approvals.approved):
        yield f"{barred} completed, but returned, were rejected or revoked consent: not approved."
    statuses = Counter(visit.status for visit in approvals.visits.values())
    for status, count in sorted(statuses.items()):
        if status != COMPLETED:
            yield f"{count} {status}: see {out / 'statuses.csv'}"
    without_id = [person for person in people if person.status == COMPLETED and not person.panel_id]
    if without_id:
        yield f"{len(without_id)} completed with no usable ID, and are in no list."
    if approvals.submissions is not None:
        yield f"{len(list(approvals.mismatches()))} mismatch(es): {out / 'mismatches.csv'}"
        leave_out = f"--leave-out {out / 'withdrawn.txt'}"
        yield f"{len(approvals.withdrawn)} withdrew consent or returned. Analyse with {leave_out}"


def _notes_on_those_left_out(everyone: Export, chosen: Export, export: Export) -> Iterator[str]:
    """Yield a line on those who only rehearsed, and one on those outside the `chosen` sessions."""
    if rehearsed := len(chosen.participants) - len(export.participants):
        yield (
            f"{rehearsed} arrived under devserver, and were left out as a rehearsal. If they were "
            "real participants, add --include-tests and name their --session."
        )
    if unselected := len(everyone.participants) - len(chosen.participants):
        yield f"{unselected} in other sessions were left out; see --session and --include-tests."
