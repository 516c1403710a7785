"""Explain every column, from the records' fields and the study's own questionnaires."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path

import pandas as pd

from recommender_core.analysis.paper import Paper
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.variables import Variable
from recommender_core.analysis.versions.matching import Version
from recommender_core.experiment.content.texts import fill
from recommender_core.experiment.plan.by_level import is_by_level
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.experiment.plan.questionnaire import Question, labels_key
from recommender_core.experiment.records import FACTOR_COLUMNS, ROW_TYPES, Interaction, Participant

_STORED_MEANINGS = {
    record.table: {field.name: field.metadata["meaning"] for field in fields(record)}
    for record in (Participant, *ROW_TYPES)
}
"""This maps each table of the export to the meanings of its columns."""
_MEANING_OF_TABLE = (
    "Which table the row belongs to; study rows describe the study, and end counts the rows"
)


def report_codebook(document: Document, sample: Sample, papers: Sequence[Paper]) -> None:
    """Add the codebooks of the columns, the questions and the measures."""
    document.section("Codebook")
    document.text(
        "tables/codebook.csv explains each column of the export and of every table. "
        f"Questions are worded as in the study's first language ({sample.plan.languages[0]})."
    )
    rows = [*_table_columns(document, sample, papers), *_export_columns()]
    columns = pd.DataFrame(rows, columns=["source", "column", "meaning"])
    document.data("codebook", columns, "Every column of the export and of these tables")
    questions = pd.DataFrame(
        _questions(sample), columns=["questionnaire", "question", "wording", "values"]
    )
    document.data("codebook_questions", questions, "Every question, with its wording and values")
    measures = pd.DataFrame(_measures(sample), columns=["measure", "step", "per", "meaning"])
    document.data("codebook_measures", measures, "Every measure of observations.csv")

    def show(table: pd.DataFrame, caption: str) -> None:
        document.report.table(table.rename(columns=str.capitalize), caption)

    # The report shows each thing once, so the later tables leave out the questions.
    show(questions, "Questions (tables/codebook_questions.csv)")
    computed = measures[[measure.questionnaire is None for measure in sample.measures]]
    show(computed[["measure", "meaning"]], "The other measures (tables/codebook_measures.csv)")
    of_questions = [_meaning(sample, v) for v in sample.variables.values() if v.question]
    is_shown = columns["source"].str.endswith(".csv") & ~columns["meaning"].isin(of_questions)
    others = columns.loc[is_shown, ["column", "meaning"]].drop_duplicates()
    others = others.sort_values("column", key=lambda column: column.str.lower(), kind="stable")
    show(others, "The other columns of the tables")


def _export_columns() -> Iterator[tuple[str, str, str]]:
    """Yield the source, the name and the meaning of each column of the export."""
    yield "export", "table", _MEANING_OF_TABLE
    code = {"participant": _STORED_MEANINGS[Participant.table]["participant"]}
    for table, meanings in _STORED_MEANINGS.items():
        for column, meaning in (code | meanings).items():
            yield f"export: {table}", column, meaning


def _table_columns(
    document: Document, sample: Sample, papers: Sequence[Paper]
) -> Iterator[tuple[str, str, str]]:
    """Yield the file, the name and the meaning of each column that the analysis has written."""
    computed = _computed_meanings(papers)
    factors = _factor_meanings(sample)
    variables = {column: _meaning(sample, each) for column, each in sample.variables.items()}
    # A name can mean different things, so each more specific source overrides the one before.
    general: dict[str, str] = {}
    for meanings in _STORED_MEANINGS.values():
        general |= meanings
    general |= computed["any"]
    if sample.group:
        variables.setdefault(sample.group, _STORED_MEANINGS[Participant.table]["group"])
        for label in sample.levels(sample.group):
            general[f"n_{label}"] = f"The number of participants in the group {label}"
    general |= {name: factors[name] for name in FACTOR_COLUMNS if name in factors}
    for table, columns in document.columns.items():
        meanings = general | _STORED_MEANINGS.get(table, {})
        if table == Participant.table:
            meanings |= variables | factors
        else:
            meanings |= computed.get(table, {})
        for column, factor in document.factor_columns[table].items():
            meanings[column] = factors[factor] if factor in factors else variables[factor]
        for column in columns:
            yield f"{table}.csv", column, meanings[column]


def _computed_meanings(papers: Sequence[Paper]) -> dict[str, dict[str, str]]:
    """Merge the sections of columns.toml with those of the papers' own files."""
    merged: dict[str, dict[str, str]] = {}
    for path in (Path(__file__).with_name("columns.toml"), *(paper.codebook for paper in papers)):
        for table, meanings in _read_meanings(path).items():
            merged.setdefault(table, {}).update(meanings)
    merged["main_comparisons"] = merged["hypotheses"] | merged["main_comparisons"]
    merged["arms_by_round"] = merged["arms"]
    merged["measures_by_round"] = merged["measures_by_level"]
    return merged


@cache
def _read_meanings(path: Path) -> dict[str, dict[str, str]]:
    return tomllib.loads(path.read_text("utf-8"))


def _factor_meanings(sample: Sample) -> dict[str, str]:
    """Explain the column of each factor, and of each block's order."""
    meanings = {}
    for name, levels in sample.all_factors.items():
        how = "between" if name in sample.factors else "within"
        meanings[name] = (
            f"The level of this factor, which differs {how} people: {', '.join(levels)}"
        )
    if sample.plan.has_rounds:
        meanings[ROUND] = _STORED_MEANINGS[Interaction.table][ROUND]
    for name, orders in sample.plan.orders.items():
        described = []
        for number, order in orders.items():
            repeats = ", ".join("/".join(cell.values()) for cell in order)
            described.append(f"{number} = {repeats}")
        meanings[name] = f"The order of the repeats: {'; '.join(described)}"
    return meanings


def _measures(sample: Sample) -> Iterator[tuple[str, str, str, str]]:
    """Yield each measure's name, its step, what it has a value for, and its meaning."""
    for measure in sample.measures:
        sentences = [measure.meaning]
        if measure.questionnaire:
            variable = Variable.of(measure, sample.questionnaires)
            sentences.insert(0, _meaning(sample, variable, averaged=False))
        elif measure.options:
            sentences.append(" or ".join(measure.options).capitalize())
        if measure.per_item:
            unit = "item"
        elif measure.per_list:
            unit = "list"
        else:
            unit = "step"
        yield measure.name, measure.step, unit, ". ".join(filter(None, sentences))


def _meaning(sample: Sample, variable: Variable, *, averaged: bool = True) -> str:
    """Explain a question or a score. `averaged` says that answers about items are pooled."""
    version, scale = sample.history.last, variable.questionnaire
    pooled = ""
    if averaged and version.is_asked_per_item(variable.questionnaire_name):
        pooled = ", over all recommended items"
    if variable.question and variable.ticked:
        option = version.wording(variable.question, f"options.{variable.ticked}") or variable.ticked
        return f"{_wording(version, variable.question)} (whether “{option}” was ticked: no or yes)"
    if variable.question:
        values = _possible_values(version, variable.questionnaire_name, variable.question)
        return f"{_wording(version, variable.question)} ({values}{pooled})"
    items = ", ".join(f"{q.name} (reversed)" if q.reverse else q.name for q in scale.scored)
    return f"The {scale.score} of {items}{pooled}. {scale.source}".strip()


def _questions(sample: Sample) -> Iterator[tuple[str, str, str, str]]:
    """Yield the last version's questions, and then those that another version had differently."""
    last = list(_questions_of(sample.history.last))
    yield from last
    for fingerprint, match in sample.history.matches.items():
        for row in _questions_of(match.other):
            if row not in last:
                questionnaire, question, wording, values = row
                yield questionnaire, question, wording, f"{values}; in version {fingerprint}"


def _questions_of(version: Version) -> Iterator[tuple[str, str, str, str]]:
    for name, questionnaire in version.questionnaires.items():
        for question in questionnaire.questions:
            values = _possible_values(version, name, question)
            yield name, question.name, _wording(version, question), values


def _wording(version: Version, question: Question) -> str:
    """Return a question's text, followed by its variants for the groups."""
    parts = [version.wording(question) or ""]
    for group in question.variants:
        parts.append(f"[{group}] {version.wording(question, f'variants.{group}') or ''}")
    text = " ".join(parts)
    return fill(text, {"expected": question.expected}) if question.is_attention_check else text


def _possible_values(version: Version, questionnaire: str, question: Question) -> str:
    """Say which values a question's column can hold, and what else to know of them."""
    scale = version.questionnaires[questionnaire]
    parts = _answer_format(version, questionnaire, question)
    if scale.is_reversed_alone(question):
        top = scale.points_of(question) + 1
        parts.append(f"reverse-keyed: {top} minus the answer; as given in answers.csv")
    elif question.reverse:
        parts.append("as given, and reversed in the score")
    if question.is_attention_check:
        types = [version.steps[step].type for step in version.asked_in[questionnaire]]
        check = "quiz" if "quiz" in types else "attention check"
        parts.append(f"{check}, expecting {question.expected}")
    if question.correct is not None:
        right = (
            "by condition"
            if is_by_level(question.correct)
            else _in_words(question.correct_answer({}))
        )
        parts.append(f"a test, whose right answer is {right}")
    if question.default is not None:
        parts.append(f"default: {_in_words(question.default_answer)}")
    if question.optional:
        parts.append("optional")
    return "; ".join(parts)


def _in_words(answer: float | str | None) -> str:
    return f"{answer:g}" if isinstance(answer, float) else answer or "no option"


def _answer_format(version: Version, questionnaire: str, question: Question) -> list[str]:
    wording = version.description.wording
    if question.type == "likert":
        labels = " … ".join(wording.get(labels_key(questionnaire, question), ()))
        return [f"1 to {version.questionnaires[questionnaire].points_of(question)}: {labels}"]
    if question.options:
        key = f"questions.{question.name}.options"
        options = [f"{each} = {wording.get(f'{key}.{each}', each)}" for each in question.options]
        if question.type == "multiple":
            options.append(f"{question.fewest_ticks} to {question.most_ticks} of them, joined by |")
        return [*options, "shown in random order"] if question.shuffle else options
    if question.type == "slider":
        span = f"from {question.lowest:g} to {question.highest:g}, in steps of {question.step:g}"
        ends = " … ".join(wording.get(labels_key(questionnaire, question), ()))
        return [f"a slider {span}: {ends}" if question.labels else f"a slider {span}"]
    if question.type == "number":
        text = "a number"
        if question.minimum is not None:
            text += f" from {question.minimum:g}"
        if question.maximum is not None:
            text += f" up to {question.maximum:g}"
        return [text]
    return ["free text, which no table holds"]
