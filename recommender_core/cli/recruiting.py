"""Define the commands that set a study up on a panel, and list what its participants are owed."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recommender_core.cli import options
from recommender_core.errors import InputError
from recommender_core.files.results import new_folder

if TYPE_CHECKING:
    import pandas as pd


def _count_option(help_text: str, most: int = 1_000_000) -> Any:
    """Declare an option that takes a whole number from 1 to `most`."""
    return typer.Option(min=1, max=most, help=help_text)


def recruit(
    study: options.StudyArgument,
    url: Annotated[str, typer.Option(help="The server's public https address.")],
    out: options.Out,
    places: Annotated[
        int | None, _count_option("How many people to pay. Default: the planned sample.")
    ] = None,
    hourly_rate: Annotated[
        float | None,
        typer.Option(help="The pay per hour, such as 10.50. Default: the panel's advice."),
    ] = None,
    reward: Annotated[
        float | None, typer.Option(help="The pay per person, in place of an hourly rate.")
    ] = None,
    currency: Annotated[
        str, typer.Option(help="Your account's currency. Default: the bonus's, or GBP on Prolific.")
    ] = "",
    minutes: Annotated[
        int | None, _count_option("The time to pay for. Default: from --pilot, or estimated.", 1440)
    ] = None,
    pilot: Annotated[
        Path | None,
        typer.Option(help="A pilot's export. It gives the time, and its people are barred."),
    ] = None,
    block: Annotated[
        list[str] | None,
        options.repeatable("<id>", "Bar those who took part in this Prolific study."),
    ] = None,
    project: Annotated[
        str, typer.Option(help="The ID of the Prolific project. Default: the account's first.")
    ] = "",
    devices: Annotated[
        list[str] | None,
        typer.Option(metavar="<str>", help="Any of desktop,tablet,mobile. Default: all."),
    ] = None,
    at_once: Annotated[int, _count_option("The most people at work at one time.")] = 100,
    screen_out_slots: Annotated[
        int | None,
        _count_option("How many screened-out people to pay. Default: a quarter of the places."),
    ] = None,
    screen_out_reward: Annotated[
        float | None,
        typer.Option(help="The pay if screened out. Default: for the time worked, or two minutes."),
    ] = None,
    make_codes: Annotated[
        bool, options.flag("--make-codes", "Replace placeholder codes in study.toml.")
    ] = False,
) -> None:
    """Write what Prolific or another panel needs to set the study up."""
    from recommender_core.experiment.plan.panel import PROLIFIC
    from recommender_core.study import find_study, load_study
    from recommender_core.study.readiness import launch_warnings
    from recommender_core.tools.recruiting.codes import save_codes
    from recommender_core.tools.recruiting.options import RecruitOptions
    from recommender_core.tools.recruiting.posting import posting_of
    from recommender_core.tools.recruiting.prolific import draft_of
    from recommender_core.tools.recruiting.sheet import UNTRIED, sheet_of

    loaded = load_study(find_study(study))
    requested = RecruitOptions(
        url=url,
        places=places,
        minutes=minutes,
        currency=currency,
        hourly_rate=hourly_rate,
        reward=reward,
        devices=tuple(devices or ()),
        at_once=at_once,
        screen_out_slots=screen_out_slots,
        screen_out_reward=screen_out_reward,
        block=tuple(block or ()),
        project=project,
        make_codes=make_codes,
    )
    pilot_people = _read_pilot_people(pilot, loaded.name) if pilot else None
    posting = posting_of(loaded, requested, pilot_people)
    on_prolific = posting.panel.type == PROLIFIC
    with new_folder(out) as draft:
        (draft / "sheet.txt").write_text(sheet_of(posting), "utf-8")
        if on_prolific:
            (draft / "draft.json").write_text(json.dumps(draft_of(posting), indent=2) + "\n")
    if posting.made_codes:
        save_codes(loaded, posting.made_codes)
        print("New codes are in study.toml. Put that file on the server before you publish.")

    print(f"{posting.places} places, {posting.timing.minutes} minutes ({posting.timing.source}).")
    pay = posting.pay
    if pay:
        print(f"The reward is {pay.written(pay.reward)}, or {pay.written(pay.hourly)} an hour.")
    for note in posting.notes:
        print(note)
    if on_prolific:
        print(f"Copy from {out / 'sheet.txt'}, or send {out / 'draft.json'}.")
        if not posting.project:
            print("The draft lands in the account's first project. Name another with --project.")
        print(UNTRIED)
    else:
        print(f"Copy from {out / 'sheet.txt'}.")
    # The study is loaded again, because new codes may have removed a warning.
    warnings = list(launch_warnings(load_study(loaded.folder)))
    if warnings:
        print(f"The study is not ready: `recstudy check {study}` has {len(warnings)} warning(s).")


def _read_pilot_people(path: Path, study: str) -> "pd.DataFrame":
    """Return the real participants of `study` in the export that `--pilot` names."""
    from recommender_core.analysis.export.reader import read_export

    export = read_export(path)
    names = sorted({description.name for description in export.descriptions})
    if study not in names:
        raise InputError(
            f"This export holds {', '.join(names) or 'nothing'}, not {study}.", file=path
        )
    selected = export.select(study)
    if selected.simulated:
        cause = "These participants are simulated, so their times cannot set a reward"
        raise InputError(f"{cause}. Leave out --pilot, or give --minutes in its place.", file=path)
    people = selected.participants
    return people[people["devserver"] != 1]  # A researcher's rehearsal tells nothing of the time.


def payments(
    export: options.ExportArgument,
    prolific: Annotated[
        list[Path] | None, options.repeatable("<path>", "Prolific's demographic export.")
    ] = None,
    paid: Annotated[
        list[Path] | None,
        options.repeatable("<path>", "A list of bonuses that you have paid, or its folder."),
    ] = None,
    list_again: Annotated[
        bool,
        options.flag(
            "--list-again", "List bonuses again, as the lists not in --paid were never sent."
        ),
    ] = False,
    out: options.Out = Path("payments"),
    study: options.WhichStudy = None,
    folder: options.StudyFolder = None,
    session: options.Sessions = None,
    include_tests: Annotated[
        bool,
        options.flag("--include-tests", "Also use test, demo, bot and devserver sessions."),
    ] = False,
) -> None:
    """List whom to approve, give a bonus, credit or debrief, and compare with Prolific's list."""
    from recommender_core.analysis.export.reader import read_export
    from recommender_core.tools.payments.payout import PaymentOptions, write_payout

    requested = PaymentOptions(
        study=study,
        sessions=session or [],
        include_tests=include_tests,
        prolific=prolific or [],
        paid=paid or [],
        list_again=list_again,
        folder=folder,
    )
    print(*write_payout(read_export(export), requested, out), sep="\n")
