"""Describe a study's measures: what is asked or recorded, on which scale, and how it is scored."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from recommender_core.experiment.plan.by_level import BY, is_by_level
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.questionnaire import (
    Question,
    Questionnaire,
    labels_key,
    ticked_in,
)
from recommender_core.experiment.prose import (
    capitalised,
    continued,
    joined,
    plain,
    quoted,
    sentence,
    so_many,
    spelled,
)
from recommender_core.files.reports.markdown import Paragraph
from recommender_core.study.describing.describer import Describer

Remarks = Callable[[str], Iterable[str]]
"""Such a function returns further sentences on a scale, such as its reliability."""


def outcomes_of(d: Describer) -> list[str]:
    """Return the names of the measures that the hypotheses are about."""
    return distinct_names(d, [hypothesis.outcome for hypothesis in d.plan.hypotheses])


def predictors_of(d: Describer) -> list[str]:
    """Return the hypotheses' covariates, mediators and the numbers of their slopes."""
    names = [name for hypothesis in d.plan.hypotheses for name in hypothesis.predictors]
    return [name for name in distinct_names(d, names) if name not in outcomes_of(d)]


def other_measures_of(d: Describer, told: Sequence[str]) -> list[str]:
    """Return all scores and questions besides those that are `told` already."""
    names = []
    for name in d.outline.questionnaires:
        questionnaire = d.description.questionnaires[name]
        scored = questionnaire.scored if questionnaire.score else []
        names += [name] if scored else []
        names += [
            q.name for q in questionnaire.questions if q not in scored and not q.is_attention_check
        ]
    return [name for name in names if name not in told]


def distinct_names(d: Describer, names: Iterable[str]) -> list[str]:
    """Return each measure once, an answer without its step, and a ticked option as its question."""
    measures = (measure for name in names for measure in d.plan.measures_named(name))
    return list(dict.fromkeys(str(m.question) if m.ticked else m.name for m in measures))


def measures_in_words(
    d: Describer, names: Sequence[str], remarks: Remarks = lambda _: ()
) -> Iterator[Paragraph]:
    """Yield a paragraph on each of these measures. Single questions of one file share theirs."""
    questionnaires = {name: d.description.questionnaires[name] for name in d.outline.questionnaires}
    file_of = {q.name: name for name, each in questionnaires.items() for q in each.questions}
    done = set()
    for name in names:
        if name in questionnaires and questionnaires[name].score:
            sentences = [*_scale(d, name, questionnaires[name]), *remarks(name)]
            yield Paragraph(" ".join(sentences), _lead(d.labels.measure(name)))
        elif name not in file_of:
            yield _recorded(d, d.plan.measures_named(name)[0])
        elif file_of[name] not in done:
            done.add(file_of[name])
            questions = [q for q in questionnaires[file_of[name]].questions if q.name in names]
            yield _questions(d, file_of[name], questions)


def attention_checks_of(d: Describer) -> Iterator[Paragraph]:
    """Yield a paragraph on the attention checks, if there are any. A quiz is none."""
    quizzes = {name for settings in d.outline.settings_of_type("quiz") for name in settings.ask}
    checks = [
        question
        for name in d.outline.questionnaires
        for question in d.description.questionnaires[name].questions
        if question.is_attention_check and name not in quizzes
    ]
    if checks:
        example = "" if len(checks) == 1 else "e.g., "
        text = (
            f"The questionnaires {d.tense.include} {so_many(len(checks), 'attention check')} "
            f"({example}{d.wording(checks[0])})."
        )
        yield Paragraph(text, "Attention.")


def _lead(words: str) -> str:
    return f"{capitalised(words)}."


def _about(d: Describer, name: str) -> str:
    """Return words such as " for each film", if a questionnaire is asked more than once a page."""
    if any(
        ask.per_item
        for s in d.outline.steps
        for ask in d.outline.asks_of(s)
        if ask.questionnaire == name
    ):
        return f" for each {d.labels.item}"
    if any(name in settings.ask_each for settings in d.outline.settings_of_type("compare")):
        return " for each list"
    return ""


def _compares_lists(d: Describer, name: str) -> bool:
    return any(name in settings.ask for settings in d.outline.settings_of_type("compare"))


def _response_scale(d: Describer, name: str, question: Question) -> str:
    """Return words such as "a 7-point scale from 1 (“Not at all”) to 7 (“Very much”)"."""
    points = d.description.questionnaires[name].points_of(question)
    scale = f"{'an' if points in (8, 11) else 'a'} {points}-point scale"
    if _compares_lists(d, name):
        return f"{scale} from one list to the other"
    labels = d.description.wording.get(labels_key(name, question))
    if not labels:
        return scale
    return f"{scale} from 1 ({quoted(labels[0])}) to {points} ({quoted(labels[-1])})"


def _scale(d: Describer, name: str, questionnaire: Questionnaire) -> Iterator[str]:
    t, items = d.tense, questionnaire.scored
    scales = joined(dict.fromkeys(_response_scale(d, name, item) for item in items), "or")
    example = next((item for item in items if not item.reverse), items[0])
    wording = f"e.g., {d.wording(example)}" if len(items) > 1 else d.wording(example)
    yield (
        f"Participants {t.answer} {so_many(len(items), 'item')}{_about(d, name)} ({wording}) on "
        f"{scales}."
    )
    reversed_items = sum(item.reverse for item in items)
    text = f"The score {t.is_} {'their ' + str(questionnaire.score) if items[1:] else 'the answer'}"
    if reversed_items:
        text += (
            f", after reversing {spelled(reversed_items)} of them" if items[1:] else ", reversed"
        )
    yield f"{text}."
    yield from _source(questionnaire)


def _source(questionnaire: Questionnaire) -> Iterator[str]:
    """Yield a questionnaire's `source`, which may be a sentence or a bare citation."""
    source = questionnaire.source.strip()
    if re.search(r"(?<! al)(?<!\d\))\.$", source) or len(source.split()) > 8:
        yield sentence(source)
    elif source:
        yield sentence(f"The source is {source}")


def _questions(d: Describer, name: str, questions: Sequence[Question]) -> Paragraph:
    """Describe questions of one questionnaire that are each a measure by themselves."""
    t, questionnaire = d.tense, d.description.questionnaires[name]
    alike: dict[tuple[str, bool], list[Question]] = {}
    for question in questions:
        alike.setdefault((_answered_by(d, name, question), question.optional), []).append(question)
    sentences: list[str] = []
    for (how, is_optional), group in alike.items():
        wordings = [d.wording(question) for question in group]
        are_statements = group[0].type == "likert" and not any("?" in text for text in wordings)
        verb = "rate" if are_statements else "answer"
        noun = f" the statement{'s' * (len(group) > 1)}" if are_statements else ""
        if len(group) > 1:
            wordings = [f"{d.wording(each)} ({d.labels.measure(each.name)})" for each in group]
        who = "They" if sentences else "Participants"
        does = f"{t.can} optionally {verb}" if is_optional else getattr(t, verb)
        sentences.append(sentence(f"{who} {does}{noun} {joined(wordings)}{_about(d, name)}{how}"))
    for question in questions:
        sentences += _notes_on(d, questionnaire, question)
    if _compares_lists(d, name) and any(question.type == "likert" for question in questions):
        sentences.append(
            f"An answer {t.is_} scored for each list, by how far it {t.favours} that list."
        )
    sentences += _source(questionnaire)
    called = [d.labels.measure(question.name) for question in questions]
    is_whole = len(questions) > 1 and len(questions) >= len(questionnaire.scored)
    if len(called) > 3 or (is_whole and name in d.labels.measures):
        called = [d.labels.measure(name)]
    return Paragraph(" ".join(sentences), _lead(joined(called)))


def _answered_by(d: Describer, name: str, question: Question) -> str:
    """Complete "Participants answer the question…"."""
    if question.type == "likert":
        return f" on {_response_scale(d, name, question)}"
    options = [d.wording(question, f"options.{option}") for option in question.options]
    if question.type == "choice":
        return f" by choosing {joined(options, 'or')}"
    if question.type == "multiple":
        return f" by selecting {_how_many_ticks(question)} of {joined(options)}"
    if question.type == "slider":
        ends = [f"{question.lowest:g}", f"{question.highest:g}"]
        if labels := d.description.wording.get(f"questions.{question.name}.labels"):
            ends = [f"{end} ({quoted(label)})" for end, label in zip(ends, labels, strict=True)]
        return f" on a slider from {ends[0]} to {ends[1]}, in steps of {question.step:g}"
    return " with a number" if question.type == "number" else " in their own words"


def _how_many_ticks(question: Question) -> str:
    fewest, most = spelled(question.fewest_ticks), spelled(question.most_ticks)
    if fewest == most:
        return f"exactly {most}"
    if question.most_ticks < len(question.options):
        return f"{fewest} to {most}" if question.fewest_ticks else f"up to {most}"
    return f"at least {fewest}" if question.fewest_ticks else "any"


def _answer_in_words(d: Describer, question: Question, written: Any) -> str:
    """Return a `default` or a `correct` answer as participants would read it."""
    if is_by_level(written):
        factor = written[BY]
        if len(written) == 1:
            return f"the option that {d.tense.names} the participant's {d.labels.factor(factor)}"
        return joined(
            f"{_answer_in_words(d, question, answer)} {d.labels.where(factor, level)}"
            for level, answer in written.items()
            if level != BY
        )
    answer = question.as_answer(written)
    if not isinstance(answer, str):
        return f"{answer:g}"
    options = [d.wording(question, f"options.{option}") for option in ticked_in(answer)]
    return joined(options) if options else "no option selected"


def _is_control(d: Describer, question: Question) -> bool:
    asks = (ask for step in d.outline.steps for ask in d.outline.asks_of(step))
    controls = (d.description.questionnaires[ask.questionnaire] for ask in asks if ask.is_control)
    return any(question in questionnaire.questions for questionnaire in controls)


def _notes_on(d: Describer, questionnaire: Questionnaire, question: Question) -> Iterator[str]:
    t, called = d.tense, d.labels.measure(question.name)
    if questionnaire.is_reversed_alone(question):
        yield f"The answer on {called} {t.is_} reversed."
    if question.shuffle:
        text = f"The options for {called} {t.come} in a random order for each participant"
        last = [d.wording(question, f"options.{option}") for option in question.keep_last]
        yield f"{text}, with {joined(last)} at the end." if last else f"{text}."
    if question.correct is not None:
        right = _answer_in_words(d, question, question.correct)
        yield sentence(f"The answer on {called} {t.is_} scored as right if it {t.is_} {right}")
    default = None if question.default is None else _answer_in_words(d, question, question.default)
    if _is_control(d, question):
        start = "without a value" if default is None else f"with {default}"
        yield (
            f"The question on {called} {t.is_} a control beside the list. It {t.starts} {start}, "
            f"and its last value on a page {t.is_} taken as the answer."
        )
    elif default is not None:
        yield sentence(f"Without an answer on {called}, the study {t.goes} by {default}")
    if question.variants and d.plan.groups:
        group = d.plan.groups.question
        variants = (
            f"{d.wording(question, f'variants.{level}')} for {d.labels.condition(group, level)}"
            for level in question.variants
        )
        yield f"The item on {called} {t.reads} {joined(variants)}."


def screening_rules(d: Describer) -> list[str]:
    """Return the answers that end the study, each as in "age below 18"."""
    rules = []
    for name in d.outline.questionnaires:
        for question in d.description.questionnaires[name].questions:
            called = d.labels.measure(question.name)
            if question.screen_out_below is not None:
                rules.append(f"{called} below {question.screen_out_below:g}")
            if question.screen_out_above is not None:
                rules.append(f"{called} above {question.screen_out_above:g}")
            if question.screen_out:
                options = (d.wording(question, f"options.{each}") for each in question.screen_out)
                rules.append(f"{joined(options, 'or')} for {called}")
    return rules


def _recorded(d: Describer, measure: Measure) -> Paragraph:
    """Describe what a step records by itself, from the measure's own explanation."""
    t, labels = d.tense, d.labels
    nouns = {"item": labels.item, "items": labels.items, "person": "participant"}
    # The parts between backticks name columns of the catalogue.
    parts = (measure.meaning or plain(measure.name)).split("`")
    parts[::2] = [
        re.sub(r"\b(items?|person)\b", lambda m: nouns[m[1]], part) for part in parts[::2]
    ]
    parts[1::2] = map(quoted, parts[1::2])
    meaning = "".join(parts)
    where = f"In {d.steps[measure.step].noun}, we {t.record}"
    if measure.per_item or measure.per_list:
        where += f", for each {labels.item if measure.per_item else 'list'},"
    article = "the " if meaning.startswith("Seconds") else ""
    text = sentence(f"{where} {article}{continued(meaning)}")
    return Paragraph(text, _lead(labels.measure(measure.name)))
