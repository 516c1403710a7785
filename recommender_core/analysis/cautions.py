"""What the reader of any report must know about its sample."""

from collections.abc import Collection, Iterator

from recommender_core.analysis import inclusion
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.versions.caveats import version_caveats
from recommender_core.experiment.plan.identity import clean_id


def cautions(sample: Sample) -> list[str]:
    return [*_of_origin(sample), *_of_changes(sample), *_of_repeats(sample)]


def unknown_ids(export: Export, leave_out: Collection[str]) -> list[str]:
    """For a report, which is shared and so names no ID."""
    known = inclusion.known_names(export)
    count = sum(name.casefold() not in known for name in leave_out)
    return [f"{count:,} of the IDs to leave out are not in this export."] if count else []


def _of_origin(sample: Sample) -> Iterator[str]:
    people = sample.export.participants
    kinds = people["session_kind"]
    if sample.is_pilot:
        yield "These data are a pilot's. It has no conditions, so no effect is tested."
    if made_up := kinds.isin(("simulated", "bot")).sum():
        yield (
            f"Simulated data: {made_up:,} of {len(people):,} participants are simulated or bots. "
            "These results say nothing about people."
        )
    if trials := kinds.isin(("test", "demo")).sum():
        yield f"{trials:,} participant(s) come from test or demo sessions."
    tried = people["session"][people["devserver"] == 1]
    if len(tried) and (people["devserver"] == 0).any():
        yield (
            f"{len(tried):,} participant(s) arrived under devserver, and are pooled with those of "
            f"a production server. Their sessions: {', '.join(tried.unique())}. If they were "
            "rehearsals, choose the other sessions with --session."
        )
    if demo := (people["model_simulated"] == 1).sum():
        yield (
            f"Simulated model: {demo:,} participant(s) met a demo model that was trained on "
            "simulated data, so its predictions reflect no real tastes."
        )


def _of_changes(sample: Sample) -> Iterator[str]:
    people = sample.export.participants
    if (count := people["study_fingerprint"].nunique()) > 1:
        yield (
            f"The study changed during collection: participants met {count} versions. They are "
            "pooled, and everyone is scored by the version that they met. To analyse one version "
            "alone, use --fingerprint."
        )
    yield from version_caveats(sample)
    if (count := people["model_fingerprint"].nunique()) > 1:
        yield (
            f"The model changed during collection: participants met {count} versions, and are "
            "pooled. The column model_fingerprint of the participants' table tells them apart."
        )
    if changed := (people["study_changed"] == 1).sum():
        yield (
            f"The study or its model changed while {changed:,} participant(s) were taking part. "
            "The column study_changed of the participants' table marks them."
        )


def _of_repeats(sample: Sample) -> Iterator[str]:
    people = sample.arrivals.participants.sort_values(["arrived_at", "participant"])
    people = people[(people["prolific_pid"] != "") & (people["consented_at"] != "")]
    again = (
        people["prolific_pid"].map(lambda label: (clean_id(label) or label).casefold()).duplicated()
    )
    codes = people["participant"][again & (sample.reasons[people.index] == "")].tolist()
    if codes:
        yield (
            f"{len(codes):,} included participant(s) had taken part before under the same Prolific "
            f"ID: {', '.join(codes[:20])}{', …' * (len(codes) > 20)}. Drop them with --leave-out."
        )
