import json
from pathlib import Path
from typing import Annotated, Any

import typer

from recommender_core.cli import options
from recommender_core.errors import InputError


def _count(help_text: str, most: int = 1_000_000) -> Any:
    return typer.Option(min=1, max=most, help=help_text)


def command(
    study: options.StudyArgument,
    url: Annotated[str, typer.Option(help="The server's public https address.")],
    out: options.Out,
    places: Annotated[int | None, _count("How many to pay. Default: the planned sample.")] = None,
    hourly_rate: Annotated[
        float | None, typer.Option(help="Such as 10.50. Default: the panel's recommendation.")
    ] = None,
    reward: Annotated[float | None, typer.Option(help="Per person, in place of a rate.")] = None,
    currency: Annotated[
        str, typer.Option(help="Your account's. Default: that of the bonus, or GBP on Prolific.")
    ] = "",
    minutes: Annotated[int | None, _count("Default: from --pilot, or estimated.", 1440)] = None,
    pilot: Annotated[
        Path | None, typer.Option(help="An earlier export: it gives the time, and is blocked.")
    ] = None,
    block: Annotated[
        list[str] | None, typer.Option(help="The ID of a Prolific study to block. Repeatable.")
    ] = None,
    project: Annotated[
        str, typer.Option(help="The ID of the Prolific project. Default: the account's first.")
    ] = "",
    devices: Annotated[
        list[str] | None, typer.Option(help="Any of desktop,tablet,mobile. Default: all.")
    ] = None,
    at_once: Annotated[int, _count("The most people at work at one time.")] = 100,
    screen_out_slots: Annotated[int | None, _count("Default: a quarter of the places.")] = None,
    screen_out_reward: Annotated[
        float | None, typer.Option(help="Default: the pay until then, two minutes at least.")
    ] = None,
    make_codes: Annotated[
        bool, typer.Option("--make-codes", help="Replace placeholder codes in study.toml.")
    ] = False,
) -> None:
    """Write what Prolific or another panel needs to set the study up."""
    from recommender_core.experiment.plan.panel import PROLIFIC
    from recommender_core.files.project import new_folder
    from recommender_core.study import find_study, load_study
    from recommender_core.study.readiness import launch_warnings
    from recommender_core.tools.recruiting.codes import save_codes
    from recommender_core.tools.recruiting.posting import RecruitOptions, posting_of
    from recommender_core.tools.recruiting.prolific import draft_of
    from recommender_core.tools.recruiting.sheet import UNTRIED, sheet_of

    loaded = load_study(find_study(study))
    wishes = RecruitOptions(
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
    posting = posting_of(loaded, wishes, _people_in(pilot, loaded.name) if pilot else None)
    on_prolific = posting.panel.type == PROLIFIC
    with new_folder(out) as draft:
        (draft / "sheet.txt").write_text(sheet_of(posting), "utf-8")
        if on_prolific:
            (draft / "draft.json").write_text(json.dumps(draft_of(posting), indent=2) + "\n")
    if posting.made_codes:
        save_codes(loaded, posting.made_codes)
        print("New codes are in study.toml. Put that file on the server before you publish.")

    print(f"{posting.places} places, {posting.timing.minutes} minutes ({posting.timing.source}).")
    if pay := posting.pay:
        print(f"The reward is {pay.written(pay.reward)}, or {pay.written(pay.hourly)} an hour.")
    for note in posting.notes:
        print(note)
    print(f"Copy from {out / 'sheet.txt'}" + f", or send {out / 'draft.json'}" * on_prolific + ".")
    if on_prolific:
        if not posting.project:
            print("The draft lands in the account's first project. Name another with --project.")
        print(UNTRIED)
    if count := len(list(launch_warnings(load_study(loaded.folder)))):
        print(f"The study is not ready: `recstudy check {study}` has {count} warning(s).")


def _people_in(path: Path, study: str) -> Any:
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
