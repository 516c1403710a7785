"""What every column means, from the records' fields and the study's own questionnaires."""

import tomllib
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

import pandas as pd

from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.variables import Variable
from recommender_core.analysis.versions.matching import Version
from recommender_core.experiment.content.texts import fill
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire, labels_key
from recommender_core.experiment.records import FACTOR_COLUMNS, ROW_TYPES, Participant

_RECORDED = {
    record.table: {field.name: field.metadata["meaning"] for field in fields(record)}
    for record in (Participant, *ROW_TYPES)
}
_CODE = {"participant": _RECORDED[Participant.table]["participant"]}
_TABLE = "Which table the row belongs to; study rows describe the study, and end counts the rows"


def codebook(document: Document, sample: Sample) -> None:
    document.section("Codebook")
    language = protocol_of(sample.description).language
    document.text(
        "tables/codebook.csv explains each column of the export and of every table. "
        f"Questions are worded as in the study's first language ({language})."
    )
    rows = [*_of_tables(document, sample), ("export", "table", _TABLE)]
    for table, meanings in _RECORDED.items():
        rows += [(f"export: {table}", *entry) for entry in (_CODE | meanings).items()]
    book = pd.DataFrame(rows, columns=["source", "column", "meaning"])
    questions = pd.DataFrame(
        _questions(sample), columns=["questionnaire", "question", "wording", "values"]
    )
    document.data("codebook", book, "Every column of the export and of these tables")
    document.data("codebook_questions", questions, "Every question, with its wording and values")
    measures = pd.DataFrame(_measures(sample), columns=["measure", "step", "per", "meaning"])
    document.data("codebook_measures", measures, "Every measure of observations.csv")
    document.report.table(
        questions.rename(columns=str.capitalize), "Questions (tables/codebook_questions.csv)"
    )
    worked_out = measures[[measure.questionnaire is None for measure in sample.measures]]
    worked_out = worked_out[["measure", "meaning"]].rename(columns=str.capitalize)
    document.report.table(worked_out, "The other measures (tables/codebook_measures.csv)")
    asked = book["meaning"].isin(
        [_meaning(sample, v) for v in sample.variables.values() if v.question]
    )
    shown = book[book["source"].str.endswith(".csv") & ~asked].drop_duplicates(
        ["column", "meaning"]
    )
    shown = shown.sort_values("column", key=lambda column: column.str.lower(), kind="stable")
    shown = shown[["column", "meaning"]].rename(columns=str.capitalize)
    document.report.table(shown, "The other columns of the tables")


def _of_tables(document: Document, sample: Sample) -> Iterator[tuple[str, str, str]]:
    computed = tomllib.loads(Path(__file__).with_name("columns.toml").read_text("utf-8"))
    recorded = {name: text for table in _RECORDED.values() for name, text in table.items()}
    of_study = {column: _meaning(sample, v) for column, v in sample.variables.items()}
    if sample.group:
        of_study.setdefault(sample.group, _RECORDED[Participant.table]["group"])
    factors = dict(_factors(sample))
    labels = sample.levels(sample.group) if sample.group else ()
    counts = {f"n_{label}": f"The number of participants in the group {label}" for label in labels}
    for table, columns in document.columns.items():
        meanings = recorded | computed["any"] | counts
        meanings |= {name: factors[name] for name in FACTOR_COLUMNS if name in factors}
        meanings |= _RECORDED.get(table, {})
        meanings |= of_study | factors if table == Participant.table else computed.get(table, {})
        for column, factor in document.factors[table].items():
            meanings[column] = factors.get(factor) or of_study[factor]
        for column in columns:
            yield f"{table}.csv", column, meanings[column]


def _factors(sample: Sample) -> Iterator[tuple[str, str]]:
    for name, levels in sample.all_factors.items():
        how = "between" if name in sample.factors else "within"
        yield name, f"The level of this factor, which differs {how} people: {', '.join(levels)}"
    for name, orders in sample.plan.orders.items():
        listed = (
            f"{number} = {', '.join('/'.join(cell.values()) for cell in order)}"
            for number, order in orders.items()
        )
        yield name, f"The order of the repeats: {'; '.join(listed)}"


def _measures(sample: Sample) -> Iterator[tuple[str, str, str, str]]:
    for measure in sample.measures:
        meanings = [measure.meaning]
        if measure.questionnaire:
            meanings.insert(0, _meaning(sample, Variable.of(measure, sample.questionnaires), False))
        elif measure.options:
            meanings.append(" or ".join(measure.options).capitalize())
        per = "item" if measure.per_item else "list" if measure.per_list else "step"
        yield measure.name, measure.step, per, ". ".join(filter(None, meanings))


def _meaning(sample: Sample, variable: Variable, averaged: bool = True) -> str:
    scale, question = variable.questionnaire, variable.question
    repeated = variable.questionnaire_name in protocol_of(sample.description).per_item
    over = ", over all recommended items" * (repeated and averaged)
    if question:
        values = _values(sample.history.last, variable.questionnaire_name, scale, question)
        return f"{_wording(sample.history.last, question)} ({values}{over})"
    items = ", ".join(q.name + " (reversed)" * q.reverse for q in scale.scored)
    return f"The {scale.score} of {items}{over}. {scale.source}".strip()


def _questions(sample: Sample) -> Iterator[tuple[str, str, str, str]]:
    """The last version's, and then those that another version named or asked differently."""
    last = list(_questions_of(sample.history.last))
    yield from last
    for fingerprint, match in sample.history.matches.items():
        differing = (row for row in _questions_of(match.other) if row not in last)
        for questionnaire, question, wording, values in differing:
            yield questionnaire, question, wording, f"{values}; in version {fingerprint}"


def _questions_of(version: Version) -> Iterator[tuple[str, str, str, str]]:
    for name, scale in version.questionnaires.items():
        for question in scale.questions:
            values = _values(version, name, scale, question)
            yield name, question.name, _wording(version, question), values


def _wording(version: Version, question: Question) -> str:
    wording, key = version.description.wording, f"questions.{question.name}"
    variants = [f"[{v}] {wording.get(f'{key}.variants.{v}', '')}" for v in question.variants]
    text = " ".join([str(wording.get(f"{key}.text", "")), *variants])
    return fill(text, {"expected": question.expected}) if question.is_attention_check else text


def _values(version: Version, name: str, scale: Questionnaire, question: Question) -> str:
    wording = version.description.wording
    match question.type:
        case "likert":
            labels = " … ".join(wording.get(labels_key(name, question), ()))
            parts = [f"1 to {scale.points_of(question)}: {labels}"]
        case "choice":
            key = f"questions.{question.name}.options"
            parts = [f"{o} = {wording.get(f'{key}.{o}', o)}" for o in question.options]
        case "number":
            limits = (("from", question.minimum), ("up to", question.maximum))
            parts = [" ".join(["a number", *(f"{w} {v:g}" for w, v in limits if v is not None)])]
        case _:
            parts = ["free text, which no table holds"]
    if scale.is_reversed_alone(question):
        top = scale.points_of(question) + 1
        parts.append(f"reverse-keyed: {top} minus the answer; as given in answers.csv")
    elif question.reverse:
        parts.append("as given, and reversed in the score")
    in_quiz = any(version.steps[step].type == "quiz" for step in version.asked_in[name])
    check = "quiz" if in_quiz else "attention check"
    parts += [f"{check}, expecting {question.expected}"] * question.is_attention_check
    return "; ".join(parts + ["optional"] * question.optional)
