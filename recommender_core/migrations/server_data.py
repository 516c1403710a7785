"""Tell the server what a database from before release 0.3.0 holds differently.

The server never rewrites such a database, so it must allow for these things whenever it looks up a
person, makes an export or serves an image. All arguments are plain values, because this package
does not import oTree.
"""

from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

from recommender_core.experiment.plan.participant_ids import label_for
from recommender_core.experiment.records import FACTOR_COLUMNS

StoredRow = dict[str, Any]

_HIDES_IMAGE_NAMES = "hides_image_names"
"""Every session that release 0.3.0 or a later one has made has this key in its `vars`."""
_IMAGE_FOLDER = "study-images"


def overlong_label_prefix(label: str) -> str:
    """Return how this person's label begins if it was stored with the rest of their link.

    Releases before 0.3.0 stored "5f3?PROLIFIC_PID=5f3" as the ID of the person 5f3, if the panel
    had appended its parameters to a link that had some already.
    """
    return label + label_for("?prolific_pid=")


def complete_person(person: StoredRow, session_vars: Mapping[str, Any]) -> StoredRow:
    """Return a row of `participants` with `devserver`, which release 0.1.0 noted per session."""
    if person["devserver"] is None:
        return person | {"devserver": session_vars.get("devserver")}
    return person


def complete_conditions(rows: Sequence[StoredRow], people: Iterable[StoredRow]) -> list[StoredRow]:
    """Return the rows of `conditions`, with the levels that release 0.1.0 kept in `people` only."""
    completed = list(rows)
    assigned = {row["participant"] for row in rows if not row["step"]}
    for person in people:
        if person["participant"] in assigned:
            continue
        owner = {"participant": person["participant"], "study": person["study"]}
        for factor in FACTOR_COLUMNS:
            if person[factor]:
                completed.append(owner | {"factor": factor, "level": person[factor]})
    return completed


def mark_new_session(session_vars: MutableMapping[str, Any]) -> None:
    """Note in a new session's `vars` that none of its pages will ask for an image by name."""
    session_vars[_HIDES_IMAGE_NAMES] = True


def may_ask_for_images_by_name(session_vars: Mapping[str, Any]) -> bool:
    """Return whether a page of this session, open since before an upgrade, may name an image."""
    return not session_vars.get(_HIDES_IMAGE_NAMES)


def image_named_in(static_path: str) -> tuple[str, str] | None:
    """Return the study and the image, if such a page is asking for this path under /static/."""
    match Path(static_path).parts:
        case [folder, study, image] if folder == _IMAGE_FOLDER:
            return study, image
    return None
