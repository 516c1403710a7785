"""The whole folder of `recstudy payments`, from an export."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from recommender_core.analysis.export.tables import Export
from recommender_core.errors import InputError
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.records import COMPLETED
from recommender_core.files.project import new_folder
from recommender_core.study import load_study
from recommender_core.tools.payments.approvals import Payments, read_submissions, visits_of
from recommender_core.tools.payments.bonus_files import lists_in
from recommender_core.tools.payments.bonuses import bonuses_in
from recommender_core.tools.payments.debriefing import write_debriefs
from recommender_core.tools.payments.ledger import Ledger
from recommender_core.tools.payments.lists import (
    by_panel_study,
    options_once_sent,
    write_approvals,
    write_bonuses,
    write_credit,
)
from recommender_core.tools.payments.people import Payee, people_in


@dataclass(frozen=True, kw_only=True)
class PaymentOptions:
    """The command's options."""

    study: str | None
    sessions: Sequence[str]
    include_tests: bool
    prolific: Sequence[Path]
    paid: Sequence[Path]
    list_again: bool
    folder: Path | None


def write_payout(everyone: Export, wishes: PaymentOptions, out: Path) -> list[str]:
    """Write every list, and return what to tell the researcher. summary.txt keeps that too."""
    chosen = everyone.select(wishes.study, wishes.sessions, wishes.include_tests)
    export = chosen.of_people((chosen.participants["devserver"] != 1) | wishes.include_tests)
    submissions = read_submissions(wishes.prolific) if wishes.prolific else None
    payments = Payments(visits_of(export.participants), submissions)
    studies = by_panel_study(export, submissions)
    people = list(people_in(export))
    bonuses = bonuses_in(export, people)
    ledger = Ledger.gather(bonuses, out, wishes.paid)
    _refuse_to_replace_lists(out, wishes, ledger)
    if wishes.list_again:
        ledger.forget_unsent(out)
    texts, on_texts = _texts_of(export, wishes.folder)

    lines = ["These participants are simulated. Pay no one from these lists."] * export.simulated
    with new_folder(out) as draft:
        payments.write(draft)
        lines.append(f"{len(payments.approved)} to approve: {out / 'approve.txt'}")
        lines += write_approvals(export, studies, draft, out)
        if bonuses:
            lines += write_bonuses(bonuses, studies, ledger, wishes.list_again, draft, out)
        if ledger.unmatched:
            lines.append(
                f"{len(ledger.unmatched)} of those already paid match nobody's bonus in this "
                f"study, such as {min(ledger.unmatched)}."
            )
        lines += write_credit(export, draft, out)
        lines += _on_the_others(payments, people, out)
        debriefs = list(write_debriefs(export, people, texts, payments.at_work, draft, out))
        lines += [*debriefs, *on_texts] if debriefs else []
        lines += _on_those_left_out(everyone, chosen, export)
        (draft / "summary.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
        ledger.save_part(draft)
        if not export.simulated:
            ledger.save()
    return lines


def _refuse_to_replace_lists(out: Path, wishes: PaymentOptions, ledger: Ledger) -> None:
    """A folder's name must stand for one batch of bonuses, because --paid names a batch by it.

    So it is not free while the fate of its lists is unknown, even if they were deleted.
    """
    lists = [path for path in lists_in(out) if path.stat().st_size]
    named_as_paid = {path.resolve() for path in wishes.paid}
    was_sent = any(path.resolve() in named_as_paid for path in (out, *lists))
    if (lists or ledger.unconfirmed_in(out)) and (was_sent or not wishes.list_again):
        raise InputError(
            "Bonuses were listed in this folder, and a bonus sent twice is paid twice. If you sent "
            f"them, add {options_once_sent(out)}. If you did not, and want them replaced, add "
            "--list-again and do not name them with --paid.",
            file=out,
        )


def _texts_of(export: Export, given: Path | None) -> tuple[Mapping[str, Texts], list[str]]:
    """The study's texts, and what to say of them. Nobody's pay waits for a missing folder."""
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


def _on_the_others(payments: Payments, people: Sequence[Payee], out: Path) -> Iterator[str]:
    """What becomes of those who are not approved."""
    if barred := len(payments.with_status(COMPLETED)) - len(payments.approved):
        yield f"{barred} completed, but returned, were rejected or revoked consent: not approved."
    others = Counter(v.status for v in payments.visits.values() if v.status != COMPLETED)
    for status, count in sorted(others.items()):
        yield f"{count} {status}: see {out / 'statuses.csv'}"
    if nameless := sum(person.status == COMPLETED and not person.panel_id for person in people):
        yield f"{nameless} completed with no usable ID, and are in no list."
    if payments.submissions is not None:
        yield f"{len(list(payments.mismatches()))} mismatch(es): {out / 'mismatches.csv'}"
        leave_out = f"--leave-out {out / 'withdrawn.txt'}"
        yield f"{len(payments.withdrawn)} withdrew consent or returned. Analyse with {leave_out}"


def _on_those_left_out(everyone: Export, chosen: Export, export: Export) -> Iterator[str]:
    if rehearsed := len(chosen.participants) - len(export.participants):
        yield (
            f"{rehearsed} arrived under devserver, and were left out as a rehearsal. If they were "
            "real participants, add --include-tests and name their --session."
        )
    if unselected := len(everyone.participants) - len(chosen.participants):
        yield f"{unselected} in other sessions were left out; see --session and --include-tests."
