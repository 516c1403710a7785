"""Withhold or warn of answers about oneself that are so rare that they could identify someone."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.questionnaire import ticked_in
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.tools.sharing.withholding import keep_only_for_counting

FEW = 5
"""An answer is rare if fewer people than this gave it."""
_STEPS_OF_QUESTIONS = ("questions", "page")


@dataclass
class ProtectedExport:
    """The export comes without the rare answers that no test needs. The rest says what went."""

    export: Export
    thinned: list[str] = field(default_factory=list)
    """The questions of which some answers are withheld."""
    outside_groups: int = 0
    """How many people are only counted, because of a rare answer to the group question."""
    warnings: list[str] = field(default_factory=list)


def questions_analysed(sample: Sample) -> set[str]:
    """Return the questions on which the groups, the hypotheses and the papers' models rest.

    The report also splits its measures by each question that decides what a person meets.
    """
    plan = sample.plan
    names = [*plan.analysis.outcomes, *plan.analysis.covariates, *plan.answer_options]
    for hypothesis in plan.hypotheses:
        names += [*hypothesis.measures, *hypothesis.compare]
    return _questions_behind(sample, names) | ({plan.groups.question} if plan.groups else set())


def _questions_behind(sample: Sample, names: Iterable[str]) -> set[str]:
    """Return the questions that these measures are made of."""
    questions = set()
    for name in names:
        for measure in sample.plan.measures_named(name):
            if measure.question:
                questions.add(measure.question)
            elif measure.questionnaire in sample.questionnaires:
                scored = sample.questionnaires[measure.questionnaire].scored
                questions.update(question.name for question in scored)
    return questions


def without_rare_answers(export: Export) -> ProtectedExport:
    """Withhold the rare answers to choices about oneself, wherever those are asked."""
    sample = Sample(export)
    protected = ProtectedExport(export)
    answers = _answers_about_oneself(sample)
    answers = answers[answers["is_choice"]]

    # Someone in neither group is in no result, so none of their answers is needed.
    if groups := sample.plan.groups:
        to_group_question = answers[answers["question"] == groups.question]
        outside = to_group_question[~to_group_question["text"].isin(groups.labels)]
        if rare := _rare_options(outside):
            codes = outside["participant"][outside["text"].isin(list(rare))]
            who = export.participants["participant"].isin(codes)
            protected.export = keep_only_for_counting(export, who)
            protected.outside_groups = codes.nunique()
            protected.warnings.append(
                f"{_few_gave(groups.question, rare)} They are in neither group and in no result, "
                "so they are only counted, and none of their answers is shared."
            )
            answers = answers[~answers["participant"].isin(codes)]

    not_analysed = answers[~answers["question"].isin(questions_analysed(sample))]
    for question, rows in not_analysed.groupby("question"):
        if rare := _rare_options(rows):
            hidden = _answers_to_hide(rows, rare)
            protected.export = _empty_answers(protected.export, hidden)
            protected.thinned.append(str(question))
            protected.warnings.append(
                f"{_few_gave(str(question), rare)} So {len(hidden):,} of its answers are withheld, "
                "these among them. No test uses it, but its counts differ from yours."
            )
    if protected.warnings:
        protected.warnings[-1] += " To publish rare answers all the same, use --with-rare-answers."
    return protected


def warnings_of_rare_answers(sample: Sample) -> Iterator[str]:
    """Yield a warning of all that could still single someone out in the sample as it is shared."""
    answers = _answers_about_oneself(sample)
    needed = questions_analysed(sample)
    group = sample.plan.groups.question if sample.plan.groups else None
    for question, rows in answers[answers["is_choice"]].groupby("question"):
        if rare := _rare_options(rows):
            cure = f"If they could identify anyone, use --drop {question}"
            if question == group or question in sample.plan.assignment.strata:
                cure = "If they could identify anyone, name those people with --leave-out"
            cure += ", which changes the results." if question in needed else "."
            yield f"{_few_gave(str(question), rare)} They are in the shared folder. {cure}"
    # Nobody knows another's outcome, but they may know a covariate or the number of a slope, such
    # as age, however late it was asked.
    outcomes = list(sample.plan.analysis.outcomes)
    for hypothesis in sample.plan.hypotheses:
        outcomes += filter(None, (hypothesis.outcome, hypothesis.through))
    is_outcome = answers["question"].isin(_questions_behind(sample, outcomes))
    is_outcome &= ~answers["before_assignment"]
    yield from _warn_of_rare_combinations(answers[~is_outcome])


def _answers_about_oneself(sample: Sample) -> pd.DataFrame:
    """Return the answers to choices, numbers and sliders that are about no list or item.

    They have the last version's names, the index of the export's own rows, and the columns
    `is_choice`, `is_multiple` and `before_assignment`.
    """
    early_steps: set[str] = set()
    question_steps: set[str] = set()
    questions = []
    for version in sample.stored.descriptions:
        for mode in version.plan.modes:
            outline = Outline(version.plan, mode)
            early_steps.update(outline.untreated)
            question_steps.update(s.name for s in outline.steps if s.type in _STEPS_OF_QUESTIONS)
        for questionnaire in version.questionnaires.values():
            questions += [each for each in questionnaire.questions if not each.is_attention_check]
    stored = sample.stored.answers
    is_early = stored["step"].map(lambda step: step_and_repeat(step)[0]).isin(early_steps)

    def is_of_type(*types: str) -> pd.Series:
        return stored["question"].isin([each.name for each in questions if each.type in types])

    is_number = is_of_type("number", "slider")
    answers = sample.arrivals.answers.assign(
        before_assignment=is_early,
        is_choice=is_of_type("choice", "multiple"),
        is_multiple=is_of_type("multiple"),
    )
    in_personal_step = answers["before_assignment"] | stored["step"].isin(question_steps)
    return answers[in_personal_step & (answers["item"] == "") & (answers["is_choice"] | is_number)]


def _rare_options(answers: pd.DataFrame) -> dict[str, int]:
    """Return the rare options among the answers to one question, with how many chose each."""
    ticks = answers.assign(option=answers["text"].map(ticked_in)).explode("option")
    people = ticks.groupby("option")["participant"].nunique()
    return {str(option): int(count) for option, count in people.items() if count < FEW}


def _few_gave(question: str, rare: dict[str, int]) -> str:
    counts = ", ".join(f"{option} ({count})" for option, count in rare.items())
    return f"Fewer than {FEW} people gave these answers to `{question}`: {counts}."


def _answers_to_hide(answers: pd.DataFrame, rare: dict[str, int]) -> pd.DataFrame:
    """Return the rare answers to one question, and enough of the most common ones to cover them.

    A lone empty answer would be as telling as the answer itself.
    """
    is_rare = answers["text"].map(lambda text: not rare.keys().isdisjoint(ticked_in(text)))
    common = answers[~is_rare & (answers["text"] != "")]
    lacking = FEW - answers["participant"][is_rare].nunique()
    if common.empty or lacking <= 0:
        return answers[is_rare]
    most_common = common[common["text"] == common["text"].mode()[0]]
    if answers["is_multiple"].any():  # Even the most common set of ticks may be too few.
        most_common = common
    # The original codes are not published, so nobody can tell who was drawn.
    codes = sorted(
        set(most_common["participant"]), key=lambda code: hashlib.sha256(code.encode()).digest()
    )
    # Those who keep the answer must not become few themselves.
    drawn = codes if len(codes) - lacking < FEW else codes[:lacking]
    return answers[is_rare | answers["participant"].isin(drawn)]


def _empty_answers(export: Export, hidden: pd.DataFrame) -> Export:
    """Empty the hidden answers, and those people's strata, which are made of such answers."""
    answers, people = export.answers, export.participants
    answers = answers.assign(text=answers["text"].mask(answers.index.isin(hidden.index), ""))
    # To a `multiple` question, an empty answer would say that nothing was ticked.
    answers = answers.drop(hidden.index[hidden["is_multiple"]], errors="ignore")
    stratum = people["stratum"].mask(people["participant"].isin(hidden["participant"]), "")
    return replace(export, answers=answers, participants=people.assign(stratum=stratum))


def _warn_of_rare_combinations(answers: pd.DataFrame) -> Iterator[str]:
    """Yield a warning if some people's answers are rare when they are taken together."""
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
