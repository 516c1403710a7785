from pathlib import Path
from typing import Annotated

import typer

from recommender_core.errors import InputError


def command(
    name: Annotated[str, typer.Argument(help="The new folder's name under studies/.")],
    source: Annotated[str, typer.Option("--from", help="The design or study to start from.")],
    items: Annotated[Path | None, typer.Option(help="Your own catalogue.")] = None,
) -> None:
    """Make a study folder to edit."""
    from recommender_core.experiment.content.media_formats import AUDIO, VIDEO
    from recommender_core.experiment.records import PILOT
    from recommender_core.files.catalogue import COLUMNS, read_catalogue
    from recommender_core.files.catalogue_doubts import catalogue_doubts
    from recommender_core.files.toml_file import read_toml
    from recommender_core.study.creating import create_study
    from recommender_core.study.designs import find_source, is_design
    from recommender_core.study.loading import NAME_RULE, STUDY_NAME, inspect_study
    from recommender_core.study.released_server import TOO_OLD, has_released_server
    from recommender_core.study.schema import write_schema_for

    if not STUDY_NAME.fullmatch(name):
        raise InputError(f"`{name}` cannot be used. {NAME_RULE}")
    target, folder = Path("studies", name), find_source(source)
    catalogue = read_catalogue(items) if items else None
    create_study(target, folder, catalogue, items.parent if items else Path())
    origin = f"the {'design' if is_design(folder) else 'study'} {folder.resolve().name}"
    print(f"Wrote {target} from {origin}. Edit its study.toml, then run: recstudy check {name}")
    if is_design(folder):
        print("It is a design, not a replication, and its questions have not been validated.")
    if catalogue:
        print(_sizes(target / "items.csv"))
        read = (*COLUMNS, AUDIO, VIDEO)
        if unread := [column for column in catalogue.own_columns if column not in read]:
            print(f"Kept, but not shown: {', '.join(unread)}. Pages read: {', '.join(read)}.")
        for place, message in catalogue_doubts(catalogue):
            print(f"Warning: {InputError(message, file=items, place=place)}")
        if not is_design(folder):
            print(
                f"Its texts and questionnaires still speak of the items of {source}: reword them."
            )
    elif is_design(folder):
        print("Its items are made up, and any model is a demo. Give your own items with --items.")
    if read_toml(target / "study.toml").get("format") != 1:
        write_schema_for(target)
        if has_released_server(target):
            print(TOO_OLD)
    study, problems, _ = inspect_study(target)
    if study is None:
        print(f"It cannot run yet, for {len(problems)} reason(s). The first: {problems[0]}")
    elif study.mode == PILOT:
        print("It has no model yet, so it runs as a pilot until you run `recstudy train`.")


def _sizes(path: Path) -> str:
    from recommender_core.files.catalogue import POOLS, read_catalogue

    catalogue = read_catalogue(path)
    sizes = " and ".join(f"{len(catalogue.pool(pool))} for {pool}" for pool in POOLS)
    return f"It has {len(catalogue.ids)} items{f': {sizes}' if catalogue.pools_given else ''}."
