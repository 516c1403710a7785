"""Answers to the Likert questions outside any scale: Figures 2 and 3 of Krause et al. (2025)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from rich.cells import cell_len, set_cell_size

from recommender_core.analysis.observations import levels_at
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.factor_columns import factor_column
from recommender_core.analysis.report.plots import GROUP_COLOUR
from recommender_core.analysis.report.shared import percent
from recommender_core.analysis.report.wording import spoken
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.terms import ALL
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire, labels_key
from recommender_core.files.reports.figures import PALETTE
from recommender_core.files.reports.fonts import can_draw

_QUESTIONS_PER_FIGURE = 4
_PANELS = 2
_LINE = 46
"""What fits under a panel, in Latin letters. A Chinese character is as wide as two."""
_HATCHES = ("", "////", "....", "xxxx")


def distributions(document: Document, sample: Sample) -> None:
    answers = sample.rows_of_included(sample.export.answers.dropna(subset="value"))
    levels = levels_at(sample, answers).assign(
        step=answers["step"].str.replace(r"\..*", "", regex=True)
    )
    if sample.group:
        levels[sample.group] = sample.included[sample.group].to_numpy()[answers["person"]]
    answers = pd.concat([answers, levels.rename(columns=factor_column)], axis=1)
    for name, questionnaire in sample.questionnaires.items():
        questions = [] if questionnaire.score else questionnaire.scored
        own = answers[answers["questionnaire"] == name]
        if not questions or own.empty:
            continue
        points = own["question"].map({q.name: questionnaire.points_of(q) for q in questions})
        if (is_rescaled := points.notna() & (own["points"] != points)).any():
            document.note(
                f"The shares of the answers to {spoken(name)} leave out {is_rescaled.sum():,} "
                "that were given on another number of points."
            )
            own = own[~is_rescaled]
        splits = _splits(sample, name, own)
        table = _shares(own, questionnaire, splits)
        document.data(f"answers_{name}", table, f"Answers to {name}")
        for start in range(0, len(questions), _QUESTIONS_PER_FIGURE):
            part = f"-{start // _QUESTIONS_PER_FIGURE + 1}" if start else ""
            shown = questions[start : start + _QUESTIONS_PER_FIGURE]
            figure = document.new_figure(0.5 + 2 * len(shown))
            figure.set_layout_engine("constrained", hspace=0.08)
            grid = figure.subplots(len(shown), len(splits), squeeze=False, sharey="row")
            for question, row in zip(shown, grid, strict=True):
                for split, axes in zip(splits, row, strict=True):
                    _bars(axes, table[table["question"] == question.name], split)
                    axes.set_xlabel(_ends(sample, name, question), fontsize=8)
                row[0].set_ylabel("Percent")
            caption = f"Answers to the questions on {spoken(name)}"
            document.figure(f"answers_{name}{part}", figure, caption)


def _splits(sample: Sample, name: str, answers: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """What differs among one person's answers comes first, then the paper's panels."""
    repeated = {"step": tuple(sample.steps_asking(name))} | {
        factor: levels
        for factor, levels in sample.all_factors.items()
        if factor not in sample.factors and (answers[factor_column(factor)] != "").all()
    }
    papers = {k: v for k, v in sample.between.items() if k in ("recommender", sample.group)}
    splits = [(k, levels) for k, levels in (repeated | papers).items() if len(levels) > 1]
    return dict(splits[:_PANELS]) or {ALL: (ALL,)}


def _shares(
    answers: pd.DataFrame, questionnaire: Questionnaire, splits: dict[str, tuple[str, ...]]
) -> pd.DataFrame:
    rows = []
    for question in questionnaire.scored:
        own = answers[answers["question"] == question.name]
        for split, level in ((s, level) for s, levels in splits.items() for level in levels):
            is_split = len(splits[split]) > 1
            values = own["value"][own[factor_column(split)] == level] if is_split else own["value"]
            for point in range(1, questionnaire.points_of(question) + 1):
                n = int((values == point).sum())
                rows.append((question.name, split, level, point, n, percent(n, len(values))))
    return pd.DataFrame(rows, columns=["question", "factor", "level", "answer", "n", "percent"])


def _bars(axes: Axes, shares: pd.DataFrame, split: str) -> None:
    levels = shares[shares["factor"] == split].groupby("level", sort=False)
    width, first_colour = 0.8 / len(levels), 0 if split in ("recommender", ALL) else GROUP_COLOUR
    for number, (level, own) in enumerate(levels):
        axes.bar(
            own["answer"] + (number - (len(levels) - 1) / 2) * width,
            np.nan_to_num(own["percent"]),
            width,
            label=spoken(level),
            facecolor=PALETTE[(first_colour + number) % len(PALETTE)],
            hatch=_HATCHES[number % len(_HATCHES)],
            edgecolor="white",
            linewidth=0,
        )
    axes.set_xticks(shares["answer"].unique())
    title = spoken(shares["question"].iloc[0])
    is_split = len(levels) > 1
    axes.set_title(f"{title}, by {spoken(split)}" if is_split else title, fontsize=9, wrap=True)
    axes.margins(y=0.3)
    if is_split:
        axes.legend(ncols=min(len(levels), 3), loc="upper center", fontsize=8, borderaxespad=0)


def _ends(sample: Sample, questionnaire: str, question: Question) -> str:
    labels = sample.description.wording.get(labels_key(questionnaire, question))
    last = sample.questionnaires[questionnaire].points_of(question)
    measure = next(m for m in sample.measures if m.question == question.name)
    if measure.meaning:  # The answer is not stored as it was given.
        return f"{measure.meaning}, from 1 to {last}"
    if not labels or not can_draw(labels[0] + labels[-1]):
        return f"Answer, from 1 to {last} (see the codebook)"
    ends = [f"1 = {_shortened(labels[0])}", f"{last} = {_shortened(labels[-1])}"]
    return ("; " if cell_len("".join(ends)) < _LINE else "\n").join(ends)


def _shortened(label: str) -> str:
    return label if cell_len(label) <= _LINE else f"{set_cell_size(label, _LINE - 1).rstrip()}…"
