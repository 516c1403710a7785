"""Answers about oneself that few people share, and that could therefore identify someone."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.screens.sequence import sequences_of
from recommender_core.tools.sharing.withholding import only_counted

FEW = 5
_STEPS_OF_QUESTIONS = ("questions", "page")


@dataclass
class Protected:
    """An export without its rare answers, as far as the declared analysis can do without them."""

    export: Export
    thinned: list[str] = field(default_factory=list)
    """The questions of which some answers are withheld."""
    outside_groups: int = 0
    """How many people are only counted, for a rare answer to the group question."""
    warnings: list[str] = field(default_factory=list)


def questions_analysed(sample: Sample) -> set[str]:
    """The questions on which the groups, the hypotheses and the papers' models rest."""
    plan = sample.plan
    names = [*plan.analysis.outcomes, *plan.analysis.covariates]
    names += [name for each in plan.hypotheses for name in (*each.measures, *each.compare)]
    needed = {plan.groups.question} if plan.groups else set()
    for measure in (measure for name in names for measure in plan.measures_named(name)):
        if measure.question:
            needed.add(measure.question)
        elif scale := sample.questionnaires.get(measure.questionnaire or ""):
            needed |= {question.name for question in scale.scored}
    return needed


def without_rare_answers(export: Export) -> Protected:
    """Of the single choices about oneself, wherever they are asked: often that is at the end."""
    sample, found = Sample(export), Protected(export)
    answers, needed = _about_oneself(sample), questions_analysed(sample)
    answers = answers[answers["is_choice"]]
    if groups := sample.plan.groups:
        # Someone in neither group is in no result, so none of their answers is needed.
        own = answers[
            (answers["question"] == groups.question) & ~answers["text"].isin(groups.labels)
        ]
        if rare := _rare_options(own):
            codes = own["participant"][own["text"].isin(list(rare))]
            found.export = only_counted(export, export.participants["participant"].isin(codes))
            found.outside_groups = codes.nunique()
            found.warnings.append(
                f"{_few_gave(groups.question, rare)} They are in neither group and in no result, "
                "so they are only counted, and none of their answers is shared."
            )
            answers = answers[~answers["participant"].isin(codes)]
    for question, own in answers[~answers["question"].isin(needed)].groupby("question"):
        if rare := _rare_options(own):
            hidden = _with_cover(own, rare)
            found.export = _emptied(found.export, hidden)
            found.thinned.append(str(question))
            found.warnings.append(
                f"{_few_gave(str(question), rare)} So {len(hidden):,} of its answers are withheld, "
                "these among them. No test uses it, but its counts differ from yours."
            )
    if found.warnings:
        found.warnings[-1] += " To publish rare answers all the same, use --with-rare-answers."
    return found


def rare_answers_left(export: Export) -> Iterator[str]:
    """Warnings on what could still single someone out in the export as it is shared."""
    sample = Sample(export)
    answers, needed = _about_oneself(sample), questions_analysed(sample)
    group = sample.plan.groups.question if sample.plan.groups else None
    for question, own in answers[answers["is_choice"]].groupby("question"):
        if rare := _rare_options(own):
            cure = f"If they could identify anyone, use --drop {question}"
            if question == group or question in sample.plan.assignment.strata:
                cure = "If they could identify anyone, name those people with --leave-out"
            cure += ", which changes the results." if question in needed else "."
            yield f"{_few_gave(str(question), rare)} They are in the shared folder. {cure}"
    is_outcome = ~answers["is_early"] & answers["question"].isin(needed)
    yield from _rare_combinations(answers[~is_outcome])


def _about_oneself(sample: Sample) -> pd.DataFrame:
    """The rows of single choices and numbers that are about no list or item.

    They have the last version's names, and the index of the export's own rows.
    """
    versions = sample.stored.descriptions
    sequences = [sequence for version in versions for sequence in sequences_of(version.plan)]
    early = {step for sequence in sequences for step in sequence.untreated}
    steps = (step for sequence in sequences for step in sequence.steps)
    plain = {step.name for step in steps if step.type in _STEPS_OF_QUESTIONS}
    scales = [scale for version in versions for scale in version.questionnaires.values()]
    questions = [q for scale in scales for q in scale.questions if not q.is_attention_check]
    stored = sample.stored.answers
    answers = sample.arrivals.answers.assign(
        is_early=stored["step"].map(lambda step: step_and_repeat(step)[0]).isin(early),
        is_choice=stored["question"].isin([q.name for q in questions if q.type == "choice"]),
    )
    is_number = stored["question"].isin([q.name for q in questions if q.type == "number"])
    is_personal = (answers["is_early"] | stored["step"].isin(plain)) & (answers["item"] == "")
    return answers[is_personal & (answers["is_choice"] | is_number)]


def _rare_options(answers: pd.DataFrame) -> dict[str, int]:
    """Of one question, each with the number of people who chose it."""
    people = answers[answers["text"] != ""].groupby("text")["participant"].nunique()
    return {str(option): int(count) for option, count in people.items() if count < FEW}


def _few_gave(question: str, rare: dict[str, int]) -> str:
    counts = ", ".join(f"{option} ({count})" for option, count in rare.items())
    return f"Fewer than {FEW} people gave these answers to `{question}`: {counts}."


def _with_cover(answers: pd.DataFrame, rare: dict[str, int]) -> pd.DataFrame:
    """The rows to empty. A lone empty answer would be as telling as the answer itself, so some
    who gave the most common answer lose theirs too.
    """
    is_rare = answers["text"].isin(list(rare))
    common = answers[~is_rare & (answers["text"] != "")]
    lacking = FEW - answers["participant"][is_rare].nunique()
    if common.empty or lacking <= 0:
        return answers[is_rare]
    most = common[common["text"] == common["text"].mode()[0]]
    # The original codes are not published, so nobody can tell who was drawn.
    codes = sorted(
        set(most["participant"]), key=lambda code: hashlib.sha256(code.encode()).digest()
    )
    drawn = codes if len(codes) - lacking < FEW else codes[:lacking]
    return answers[is_rare | answers["participant"].isin(drawn)]


def _emptied(export: Export, hidden: pd.DataFrame) -> Export:
    """A person's stratum is made of such answers, so it goes with them."""
    answers, people = export.answers, export.participants
    text = answers["text"].mask(answers.index.isin(hidden.index), "")
    stratum = people["stratum"].mask(people["participant"].isin(hidden["participant"]), "")
    return replace(
        export, answers=answers.assign(text=text), participants=people.assign(stratum=stratum)
    )


def _rare_combinations(answers: pd.DataFrame) -> Iterator[str]:
    given = answers.assign(answer=answers["text"] + answers["value"].map(str).astype(object))
    people = given.pivot_table("answer", "participant", "question", aggfunc="last").fillna("")
    if people.empty:
        return
    sizes = people.value_counts()
    if (sizes < FEW).any():
        finest = people.nunique().idxmax()
        yield (
            f"{sizes[sizes < FEW].sum():,} of {len(people):,} people share their answers to "
            f"{', '.join(people.columns)} with fewer than {FEW - 1} others, and "
            f"{(sizes == 1).sum():,} with nobody. Someone who knows them might find their row. "
            f"`{finest}` tells people apart most: consider --drop {finest}."
        )
