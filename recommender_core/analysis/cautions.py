"""Word what the reader of a report must know about its sample before reading any result."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from recommender_core.analysis import inclusion
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.observations import observations
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.versions.changes import MISSING, NOT_COMPARABLE, UNUSED, Change
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.prose import counted
from recommender_core.files.garbled_text import looks_like_misread_utf_8
from recommender_core.files.training_data.leaving_out import unmatched_ids

_MOST_CODES_NAMED = 20
_CONSEQUENCES = {
    NOT_COMPARABLE: "That is not comparable with the last version, and is pooled with it.",
    MISSING: "Results that need this are without those people.",
    UNUSED: "No result uses that.",
}


def simulation_labels(sample: Sample) -> Iterator[str]:
    """Yield what stands under a report's title if its people or its model are not real."""
    people = sample.export.participants
    kinds = people["session_kind"]
    if simulated := kinds.isin(("simulated", "bot")).sum():
        yield (
            f"Simulated data: {simulated:,} of {len(people):,} participants are simulated or bots. "
            "These results say nothing about people."
        )
    if with_demo_model := (people["model_simulated"] == 1).sum():
        yield (
            f"Simulated model: {counted(with_demo_model, 'participant')} met a demo model, which "
            "knows no real tastes."
        )


def cautions(sample: Sample) -> list[str]:
    """Return the warnings for the top of a report."""
    return [
        *_origin_cautions(sample),
        *_change_cautions(sample),
        *_repeat_cautions(sample),
        *_short_list_cautions(sample),
        *_encoding_cautions(sample),
    ]


def unknown_ids(export: Export, leave_out: Collection[str]) -> list[str]:
    """Warn if IDs to leave out are not in the export. A report is shared, so this names no ID."""
    unknown = unmatched_ids(inclusion.cleaned_ids(leave_out), inclusion.known_names(export))
    if not unknown:
        return []
    return [f"{len(unknown):,} of the IDs to leave out are not in this export."]


def _origin_cautions(sample: Sample) -> Iterator[str]:
    """Warn of data that come from a pilot or a test."""
    people = sample.export.participants
    kinds = people["session_kind"]
    if sample.is_pilot:
        yield "These data are a pilot's. It has no conditions, so no effect is tested."
    if testers := kinds.isin(("test", "demo")).sum():
        yield f"{counted(testers, 'participant')} came from test or demo sessions."
    sessions = people["session"][people["devserver"] == 1]
    if len(sessions) and (people["devserver"] == 0).any():
        yield (
            f"{counted(len(sessions), 'participant')} arrived under devserver. Their data are "
            "pooled with those of a production server. Their sessions: "
            f"{', '.join(sessions.unique())}. If they were rehearsals, choose the other sessions "
            "with --session."
        )


def _change_cautions(sample: Sample) -> Iterator[str]:
    """Warn if the study or its model changed during collection."""
    people = sample.export.participants
    studies = people["study_fingerprint"].nunique()
    if studies > 1:
        yield (
            f"The study changed during collection: participants met {studies} versions. They are "
            "pooled, and everyone is scored by the version that they met. To analyse one version "
            "alone, use --fingerprint."
        )
    yield from version_caveats(sample)
    models = people["model_fingerprint"].nunique()
    if models > 1:
        yield (
            f"The model changed during collection: participants met {models} versions, and are "
            "pooled. The column model_fingerprint of the participants' table tells them apart."
        )
    if midway := (people["study_changed"] == 1).sum():
        yield (
            f"The study or its model changed while {counted(midway, 'participant')} took part. "
            "The column study_changed of the participants' table marks them."
        )


def _repeat_cautions(sample: Sample) -> Iterator[str]:
    """Warn of included people who had consented before under the same Prolific ID."""
    people = sample.arrivals.participants.sort_values(["arrived_at", "participant"])
    people = people[(people["prolific_pid"] != "") & (people["consented_at"] != "")]
    ids = people["prolific_pid"].map(str.casefold)
    is_included = sample.reasons[people.index] == ""
    codes = people["participant"][ids.duplicated() & is_included].tolist()
    if codes:
        named = codes[:_MOST_CODES_NAMED]
        if len(codes) > _MOST_CODES_NAMED:
            named.append("…")
        yield (
            f"{counted(len(codes), 'included participant')} had taken part before under the same "
            f"Prolific ID: {', '.join(named)}. Drop them with --leave-out."
        )


def _short_list_cautions(sample: Sample) -> Iterator[str]:
    """Warn if people's filters left lists short or empty, as that changes what they could do."""
    for step in sample.plan.steps_of_type("list"):
        measures = sample.plan.measures_named(f"{step.name}.length")
        if not measures or sample.is_pilot:
            continue
        variants: list[Any] = sample.outline.variants[step.name]
        full = min(variant.first_items for variant in variants)
        lengths = observations(sample, measures)["value"]
        if short := (lengths < full).sum():
            yield (
                f"Filters left {short:,} of the {len(lengths):,} final lists of “{step.name}” with "
                f"fewer than {counted(full, 'item')}, and {(lengths == 0).sum():,} of them empty. "
                "That lowers counts such as likes, and an empty list has no pick and no qualities. "
                "The table measures_by_level has the mean length in each condition."
            )


def _encoding_cautions(sample: Sample) -> Iterator[str]:
    """Warn if the export was edited by hand and saved in a way that garbled its accents."""
    if any(map(looks_like_misread_utf_8, sample.stored.answers["text"].unique())):
        yield (
            "Some answers look garbled by a wrong encoding, such as KÃ¶nig for König. Analyse the "
            "export as it was downloaded."
        )


def version_caveats(sample: Sample) -> list[str]:
    """Return a sentence on each kind of change in each version. A mere renaming needs none."""
    caveats: list[str] = []
    for version, changes in sample.changes.items():
        caveats += _sentences_on(changes, version, sample)
    if guessed := sample.included["participant"].isin(sample.history.guessed).sum():
        caveats.append(
            f"{counted(guessed, 'included participant')} met two versions, and the export does not "
            "say which pages were of which. They are scored by the later one."
        )
    return caveats


def version_caveats_for(sample: Sample, hypothesis: Hypothesis) -> list[str]:
    """Return the sentences on changes to the measures and factors of one hypothesis."""
    measures = []
    for name in (*hypothesis.measures, *hypothesis.compare):
        measures += sample.plan.measures_named(name)

    def concerns_hypothesis(change: Change) -> bool:
        return change.factor in hypothesis.compare or any(m in change.measures for m in measures)

    caveats: list[str] = []
    for version, changes in sample.changes.items():
        caveats += _sentences_on(list(filter(concerns_hypothesis, changes)), version, sample)
    return caveats


def _sentences_on(changes: Sequence[Change], version: str, sample: Sample) -> Iterator[str]:
    """Yield one sentence for all the changes that have the same consequence."""
    people = counted(sample.included_in(version), "included participant")
    who = f"For {people}, in version {version}"
    for consequence, meaning in _CONSEQUENCES.items():
        texts = [change.text for change in changes if change.consequence == consequence]
        if texts:
            yield f"{who}, {'; '.join(texts)}. {meaning}"
