"""Define what a study stores and exports: one class per table, one documented field per column.

The database's tables, the export and the codebook are all made from these classes. So an existing
field must stay as it is. To add a column, add a nullable field whose `since` names the export
format that brings it. The server adds the column to an existing database at start-up.
"""

from collections.abc import Container
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, ClassVar, get_args

# A participant's status is ACTIVE until they leave by one of the EXITS.
ACTIVE = "active"
COMPLETED = "completed"
NO_CONSENT = "no_consent"
FAILED_COMPREHENSION = "failed_comprehension"
SCREENED_OUT = "screened_out"
EXITS = (COMPLETED, NO_CONSENT, FAILED_COMPREHENSION, SCREENED_OUT)
ERASED = "erased"
"""A row with this status says only that someone was here, and has been erased on request."""

LEFT_OUT = "left_out"
"""In a shared export, someone who finished has this status if their answers are withheld."""

OTHER_VERSION = "other_version"
"""This event marks a page that was sent after the study had changed since the person arrived."""

# A session runs in one of these two modes. A pilot collects data to train a model on.
EXPERIMENT = "experiment"
PILOT = "pilot"


def timestamp(moment: datetime) -> str:
    """Return the moment as ISO 8601 in UTC, which sorts as text and survives a spreadsheet."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def column(meaning: str, default: Any = None, since: int = 1) -> Any:
    """Declare a column with its meaning for the codebook, and the export format that added it."""
    return field(default=default, metadata={"meaning": meaning, "since": since})


_LIST = "Which of the step's lists, from 1, in the order shown"


@dataclass(kw_only=True, slots=True)
class Participant:
    """One row per person who arrived."""

    table: ClassVar[str] = "participants"
    participant: str = column("oTree's participant code; it joins all tables")
    study: str = column("The study's folder name")
    session: str = column("oTree's session code")
    session_kind: str = column("real, test (a test run or forced cell), demo, bot or simulated")
    mode: str = column("experiment, or pilot when the study had no model yet")
    language: str = column("The language of the pages")
    prolific_pid: str | None = column("The panel's participant ID, or the lab's own label")
    prolific_study_id: str | None = column("Prolific's study ID, or Connect's project ID")
    prolific_session_id: str | None = column("Prolific's submission or Connect's assignment ID")
    completion_code: str | None = column("The code shown on leaving; never an address")
    seed: int = column("Every random draw for this person derives from it")
    status: str = column(
        f"active (not finished), {', '.join(EXITS)}, {ERASED}, or {LEFT_OUT} in a shared export",
        ACTIVE,
    )
    screen: str = column("The screen that the person is on; exit after any ending")
    arrived_at: str = column("When the first page was served (UTC)")
    consented_at: str | None = column("When consent was given (UTC)")
    last_seen_at: str = column("When the last page was submitted (UTC)")
    finished_at: str | None = column("When the page that led to the exit was submitted (UTC)")
    group: str | None = column("The answer to the study's group question")
    stratum: str | None = column("The answers within which cells were balanced")
    cell: str | None = column("The assigned level of each factor, joined by /")
    recommender: str | None = column("The level of the between factor `recommender`")
    intervention: str | None = column("The level of the between factor `intervention`")
    display: str | None = column("The level of the between factor `display`")
    comprehension_attempts: int = column("Attempts used in the practice set", 0)
    comprehension_passed: bool | None = column("Whether the named item was picked in time")
    attention_failed: int = column("Instructed items that were answered wrongly", 0)
    anchors_unmet: int = column("Perturbed predictions that had to be cut to fit the scale", 0)
    study_fingerprint: str = column("Hash of the design, texts and catalogue on arrival")
    model_fingerprint: str | None = column("Hash of the model on arrival")
    model_simulated: bool | None = column("Whether the model was trained on simulated data")
    study_changed: bool = column("Whether study or model changed while the person took part", False)
    devserver: bool | None = column("Whether the person arrived under `otree devserver`", since=2)
    panel: str | None = column("prolific, sona, connect or other; empty without a panel", since=2)
    rewarded: bool | None = column("Whether the exit earned the panel's full reward", since=2)


FACTOR_COLUMNS = ("recommender", "intervention", "display")
"""A between factor with one of these names is repeated in the participant's own row."""


@dataclass(kw_only=True, slots=True)
class Row:
    """A Row is something that a page stored. Each subclass is one table of the export."""

    at: str = column("When the server accepted the page (UTC)")
    step: str | None = column("The step's name; in a block, followed by .1, .2, …", since=2)
    round: int | None = column("The round, from 1, if the step is in a block of rounds", since=3)


@dataclass(kw_only=True, slots=True)
class Choice(Row):
    """One row per option shown."""

    table: ClassVar[str] = "choices"
    task: str = column(
        "choice, practice for the comprehension check, pick from a list, or favourite (only the "
        "ticked items, in the order ticked)"
    )
    choice_set: int = column("The set's number, or the attempt in the practice; from 1")
    item: str = column("The item's ID in the catalogue")
    position: int = column("The place in which it was shown, from 1")
    chosen: bool = column("Whether this option was picked")
    response_ms: int | None = column("Milliseconds from showing the set to confirming the choice")


@dataclass(kw_only=True, slots=True)
class Recommendation(Row):
    """One row per item that was recommended or ranked."""

    table: ClassVar[str] = "recommendations"
    role: str = column(
        "top, rerank_top, rerank_bottom, random in a pilot's ranking, or replaced in a list that "
        "the person changed by a control"
    )
    item: str = column("The item's ID in the catalogue")
    position: int = column("The place in which it was shown, from 1")
    score_biased: float | None = column("The biased model's score")
    rank_biased: int | None = column("The biased model's rank in the pool; 1 is best")
    score_debiased: float | None = column("The de-biased model's score")
    rank_debiased: int | None = column("The de-biased model's rank in the pool; 1 is best")
    rank_given: int | None = column("The person's own rank; 1 is best")
    list: int | None = column(_LIST, since=2)
    recommender: str | None = column("The recommender that made the list", since=2)
    note: str | None = column("The line under the item, as shown", since=2)
    drawing: int | None = column(
        "Which of the page's lists in time, or which batch of a feed, from 1", since=3
    )


@dataclass(kw_only=True, slots=True)
class Score(Row):
    """Every recommender's view of each item that was recommended or ranked."""

    table: ClassVar[str] = "scores"
    list: int = column(_LIST, since=2)
    item: str = column("The item's ID in the catalogue", since=2)
    recommender: str = column("The recommender, whether or not it made the list", since=2)
    score: float = column("Its score for the item", since=2)
    rank: int = column("Its rank of the item in the pool; 1 is best", since=2)


@dataclass(kw_only=True, slots=True)
class Condition(Row):
    """One row per between factor, and per within factor and step."""

    table: ClassVar[str] = "conditions"
    factor: str = column("The factor's name, or FACTOR_order for a within factor's order", since=2)
    level: str = column("The level", since=2)
    list: int | None = column(f"{_LIST}, where lists on one page differ", since=2)
    item: str | None = column("The item's ID, where items on one page differ", since=2)


@dataclass(kw_only=True, slots=True)
class Measurement(Row):
    """One row per value that a step worked out, such as a list's diversity."""

    table: ClassVar[str] = "measures"
    measure: str = column("The measure's name within its step", since=2)
    list: int | None = column(_LIST, since=2)
    item: str | None = column("The item's ID, if the value is about one item", since=2)
    value: float = column("The value", since=2)


@dataclass(kw_only=True, slots=True)
class Rating(Row):
    """One row per item rated."""

    table: ClassVar[str] = "ratings"
    condition: str = column(
        "initial, high_artificial, low_artificial, high_perturbed, low_perturbed, accurate or "
        "control"
    )
    item: str = column("The item's ID in the catalogue")
    page: int = column("The page of ratings, counted from 1 through the whole study")
    position: int = column("The place in which it was shown, from 1")
    predicted: float | None = column("The model's true prediction")
    shown: float | None = column("The value given to the display")
    shown_low: float | None = column("The lower end, where the display shows a range")
    shown_high: float | None = column("The upper end, where the display shows a range")
    shown_as: str | None = column("What else the display made of the value, such as thumb_up")
    unmet: bool | None = column("Whether the perturbed value had to be cut to fit the scale")
    item_mean: float | None = column("The item's mean rating in the model's training data")
    rating: float = column("The person's rating")
    heard_before: bool | None = column("Whether the person knew the item")
    response_ms: int | None = column("Milliseconds since the page's previous answer, or its start")


@dataclass(kw_only=True, slots=True)
class Answer(Row):
    """One row per question shown."""

    table: ClassVar[str] = "answers"
    questionnaire: str = column("The questionnaire's file name")
    question: str = column("The question's name")
    variant: str | None = column("The group whose wording was shown")
    item: str | None = column("The recommended item that the question was about")
    position: int = column("The place in which it was shown, from 1")
    value: float | None = column("A Likert answer before any reverse key, or a number")
    text: str | None = column("The chosen option's name, or free text")
    list: int | None = column(_LIST, since=2)


@dataclass(kw_only=True, slots=True)
class Event(Row):
    """One row per page submitted, and per thing that happened on it."""

    table: ClassVar[str] = "events"
    event: str = column(
        "submitted, screened_out, asked_to_check, wrong_answer, played, away, pasted, "
        "other_version, options_shown, or tooltip_hover, tooltip_focus or tooltip_tap"
    )
    screen: str = column("The screen on which it happened")
    term: str | None = column(
        "The tooltip's term, the file played, or the question concerned; after a wrong answer, "
        "QUESTION:ANSWER; for other_version, the fingerprint of the version that took the page; "
        "for options_shown, QUESTION:FIRST|SECOND|…"
    )
    response_ms: int = column(
        "Milliseconds since the screen was shown, without waits for the server"
    )
    item: str | None = column("The item that was played", since=2)
    amount: float | None = column("Seconds played or away, or characters pasted", since=2)


@dataclass(kw_only=True, slots=True)
class Interaction(Row):
    """One row per action, in the order in which the person took them."""

    table: ClassVar[str] = "interactions"
    action: str = column(
        "choose, like, dislike, unreact (a reaction taken back), rate, view, open, adjust, more, "
        "search, browse, tick or untick",
        since=3,
    )
    item: str | None = column("The item's ID in the catalogue", since=3)
    list: int | None = column(f"{_LIST}, unless the item is on several", since=3)
    question: str | None = column("The control that was adjusted", since=3)
    value: float | None = column(
        "A rating, seconds in view, a control's number, a search's hits, or the number of a choice "
        "set, a batch or a page of results",
        since=3,
    )
    text: str | None = column("A control's options, joined by |, or a search as typed", since=3)
    response_ms: int | None = column(
        "Milliseconds since the page was last loaded, without waits for the server", since=3
    )


ROW_TYPES = (
    Choice,
    Recommendation,
    Rating,
    Answer,
    Event,
    Condition,
    Score,
    Measurement,
    Interaction,
)
KEPT_OF_SCREENED_OUT = (Event,)
"""Someone who is screened out may be under age, so only the reason and the times are kept."""


def columns_of(record: type, formats: Container[int] | None = None) -> list[str]:
    """Return the names of a table's columns, in the order in which they were added.

    If `formats` is given, return only the columns that these export formats added.
    """
    entries = sorted(fields(record), key=lambda entry: entry.metadata["since"])
    return [e.name for e in entries if formats is None or e.metadata["since"] in formats]


def types_of(record: type) -> dict[str, Any]:
    """Return the Python type of each of a table's columns, such as `int` for `int | None`."""
    declared = {entry.name: entry.type for entry in fields(record)}
    types = {}
    for name in columns_of(record):
        alternatives = get_args(declared[name])
        types[name] = alternatives[0] if alternatives else declared[name]
    return types
