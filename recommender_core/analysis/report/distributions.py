"""Show how people answered the Likert questions that belong to no scale.

The bar charts follow Figures 2 and 3 of Krause et al. (2025).
"""

import textwrap
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len, set_cell_size

from recommender_core.analysis.observations import declared_steps, levels_at
from recommender_core.analysis.report.cells import factor_column, percent
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.plots import GROUP_COLOUR, shortened
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.design_matrix import ALL, Levels
from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire, labels_key
from recommender_core.files.reports.figures import PALETTE

_QUESTIONS_PER_FIGURE = 4
_PANELS_PER_QUESTION = 2
_MOST_ROUNDS = 6
"""More rounds than this would have bars too thin to read."""
_LINE_WIDTH = 46
"""So many Latin letters fit under a panel. A Chinese character is as wide as two."""
_HATCHES = ("", "////", "....", "xxxx")


def report_distributions(document: Document, sample: Sample) -> None:
    """Add a table and bar charts for each questionnaire that has Likert questions but no score."""
    for name, questionnaire in sample.questionnaires.items():
        questions = questionnaire.scored
        if questionnaire.score or not questions:
            continue
        answers = _answers_with_levels(sample, name)
        if answers.empty:
            continue
        points = answers["question"].map({q.name: questionnaire.points_of(q) for q in questions})
        has_other_points = points.notna() & (answers["points"] != points)
        if has_other_points.any():
            document.note(
                f"The shares of the answers to {document.labels.measure(name)} leave out "
                f"{has_other_points.sum():,} that were given on another number of points."
            )
            answers = answers[~has_other_points]
        splits = _factors_to_split_by(sample, name, answers)
        shares = _shares(answers, questionnaire, splits)
        document.data(f"answers_{name}", shares, f"Answers to {name}")
        for number, start in enumerate(range(0, len(questions), _QUESTIONS_PER_FIGURE), start=1):
            shown = questions[start : start + _QUESTIONS_PER_FIGURE]
            document.figure(
                f"answers_{name}-{number}" if number > 1 else f"answers_{name}",
                f"Answers to the questions on {document.labels.measure(name)}",
                partial(_draw_questions, sample, name, shown, shares, list(splits)),
                height=0.5 + 2 * len(shown),
            )


def _answers_with_levels(sample: Sample, questionnaire: str) -> pd.DataFrame:
    """Return the included people's answers, with columns for the factors, step and group."""
    stored = sample.export.answers
    is_wanted = (stored["questionnaire"] == questionnaire) & stored["value"].notna()
    answers = sample.rows_of_included(stored[is_wanted])
    levels = levels_at(sample, answers)
    levels["step"] = declared_steps(answers)
    if sample.group:
        levels[sample.group] = sample.included[sample.group].to_numpy()[answers["person"]]
    return pd.concat([answers, levels.rename(columns=factor_column)], axis=1)


def _factors_to_split_by(sample: Sample, questionnaire: str, answers: pd.DataFrame) -> Levels:
    """Choose a factor per panel: first what differs within a person, then recommender and group."""
    candidates = {"step": tuple(sample.steps_asking(questionnaire))}
    for factor, levels in sample.all_factors.items():
        if factor == ROUND and len(levels) > _MOST_ROUNDS:
            continue
        if factor not in sample.factors and (answers[factor_column(factor)] != "").all():
            candidates[factor] = levels
    for factor, levels in sample.between.items():
        if factor in (RECOMMENDER, sample.group):
            candidates[factor] = levels
    varied = [(factor, levels) for factor, levels in candidates.items() if len(levels) > 1]
    return dict(varied[:_PANELS_PER_QUESTION]) if varied else {ALL: (ALL,)}


def _shares(answers: pd.DataFrame, questionnaire: Questionnaire, splits: Levels) -> pd.DataFrame:
    """Count how often each point of each question was chosen, at each level of the splits."""
    values = answers["value"].to_numpy()
    rows = []
    for question in questionnaire.scored:
        is_of_question = answers["question"].to_numpy() == question.name
        for factor, levels in splits.items():
            for level in levels:
                is_counted = is_of_question
                if len(levels) > 1:
                    is_counted = is_counted & (answers[factor_column(factor)].to_numpy() == level)
                own = values[is_counted]
                for point in range(1, questionnaire.points_of(question) + 1):
                    n = int((own == point).sum())
                    rows.append((question.name, factor, level, point, n, percent(n, len(own))))
    return pd.DataFrame(rows, columns=["question", "factor", "level", "answer", "n", "percent"])


def _draw_questions(
    sample: Sample,
    questionnaire: str,
    questions: Sequence[Question],
    shares: pd.DataFrame,
    factors: Sequence[str],
    figure: Figure,
) -> None:
    """Draw a row of panels per question, with one panel per factor."""
    figure.set_layout_engine("constrained", hspace=0.08)
    grid = figure.subplots(len(questions), len(factors), squeeze=False, sharey="row")
    for question, row in zip(questions, grid, strict=True):
        for factor, axes in zip(factors, row, strict=True):
            _draw_bars(
                axes, shares[shares["question"] == question.name], factor, sample.plan.labels
            )
            axes.set_xlabel(_axis_label(sample, questionnaire, question), fontsize=8)
        row[0].set_ylabel("Percent")


def _draw_bars(axes: Axes, shares: pd.DataFrame, factor: str, labels: Labels) -> None:
    """Draw one question's shares, with the bars of the factor's levels side by side."""
    levels = shares[shares["factor"] == factor].groupby("level", sort=False)
    width = 0.8 / len(levels)
    first_colour = 0 if factor in (RECOMMENDER, ALL) else GROUP_COLOUR
    for number, (level, own) in enumerate(levels):
        axes.bar(
            own["answer"] + (number - (len(levels) - 1) / 2) * width,
            np.nan_to_num(own["percent"]),
            width,
            label=shortened(labels.level(factor, str(level)), _LINE_WIDTH),
            facecolor=PALETTE[(first_colour + number) % len(PALETTE)],
            hatch=_HATCHES[number % len(_HATCHES)],
            edgecolor="white",
            linewidth=0,
        )
    axes.set_xticks(shares["answer"].unique())
    title = shortened(labels.measure(shares["question"].iloc[0]), _LINE_WIDTH)
    is_split = len(levels) > 1
    if is_split:
        title += f", by {shortened(labels.factor(factor), _LINE_WIDTH)}"
        longest = max(map(len, axes.get_legend_handles_labels()[1]))
        columns = min(len(levels), max(1, _LINE_WIDTH // (longest + 8)))
        axes.legend(ncols=columns, loc="upper center", fontsize=8, borderaxespad=0)
    axes.set_title(textwrap.fill(title, _LINE_WIDTH), fontsize=9)
    axes.margins(y=0.4)


def _axis_label(sample: Sample, questionnaire: str, question: Question) -> str:
    """Say what the two ends of a question's scale mean."""
    labels = sample.description.wording.get(labels_key(questionnaire, question))
    last = sample.questionnaires[questionnaire].points_of(question)
    measure = next(m for m in sample.measures if m.question == question.name)
    if measure.meaning:  # The answer is not stored as it was given.
        return f"{measure.meaning}, from 1 to {last}"
    if not labels:
        return f"Answer, from 1 to {last} (see the codebook)"
    ends = [f"1 = {_shortened(labels[0])}", f"{last} = {_shortened(labels[-1])}"]
    separator = "; " if cell_len("".join(ends)) < _LINE_WIDTH else "\n"
    return separator.join(ends)


def _shortened(label: str) -> str:
    if cell_len(label) <= _LINE_WIDTH:
        return label
    return f"{set_cell_size(label, _LINE_WIDTH - 1).rstrip()}…"
