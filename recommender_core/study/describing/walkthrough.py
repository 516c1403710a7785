"""Tell what participants do, step by step, as far as it is the same in all conditions."""

from collections.abc import Iterator, Sequence

from recommender_core.experiment.narrator import TASK
from recommender_core.experiment.plan.plan import Block, Step, When
from recommender_core.experiment.plan.timeline import for_each_repeats
from recommender_core.experiment.prose import capitalised, joined, sentence, spelled
from recommender_core.experiment.records import PILOT
from recommender_core.files.reports.markdown import Paragraph
from recommender_core.study.describing.describer import Describer, StepAccount
from recommender_core.study.describing.design import only_condition_of, rounds_in_words

_OPENINGS = ("After that, participants", "Participants then", "Next, participants")
_PARAGRAPH_LENGTH = 350
"""A step begins a new paragraph once the last one has so many characters."""
_LANGUAGES = {
    **{"en": "English", "de": "German", "fr": "French", "es": "Spanish", "it": "Italian"},
    **{"nl": "Dutch", "pt": "Portuguese", "pl": "Polish", "zh": "Chinese", "ja": "Japanese"},
}


def procedure_of(d: Describer, languages: Sequence[str]) -> Iterator[Paragraph]:
    """Yield the procedure of a study that runs in these languages."""
    paragraphs = [_setting(d, languages), ""]
    parts = [
        part
        for part in d.plan.steps_in(d.outline.mode)
        if isinstance(part, Block) or _is_noticed(d, part)
    ]
    ends_on_participants = False
    for number, part in enumerate(parts):
        if isinstance(part, Block):
            paragraphs += [_block(d, part), ""]
            continue
        if len(paragraphs[-1]) >= _PARAGRAPH_LENGTH:
            paragraphs.append("")
        opening = _OPENINGS[number % len(_OPENINGS)] if number else "Participants first"
        if number % 2 and ends_on_participants and paragraphs[-1]:
            opening = "They then"
        paragraphs[-1] += f" {_step(d, part, opening)}"
        ends_on_participants = not _details(d.steps[part.name]) and not part.when
    if len(paragraphs[-1]) >= _PARAGRAPH_LENGTH:
        paragraphs.append("")
    paragraphs[-1] += f" {' '.join(_debrief(d))}"
    return (Paragraph(text.strip()) for text in paragraphs if text)


def _is_noticed(d: Describer, step: Step) -> bool:
    """Tell whether a step does anything. Without conditions, `assign` does not."""
    return step.type != "assign" or (d.outline.mode != PILOT and bool(d.steps[step.name].shared))


def _setting(d: Describer, languages: Sequence[str]) -> str:
    t = d.tense
    names = [_LANGUAGES.get(code, f"the language “{code}”") for code in languages]
    in_language = f", in {joined(names, 'or')}" if names else ""
    text = (
        f"The study {t.runs} in the participants' web browsers{in_language}. It is implemented "
        "in recstudy, which builds on oTree (Chen et al., 2016)."
    )
    first = d.plan.languages[0]
    if set(languages) - {first}:
        text += f" Texts are quoted here in {_LANGUAGES.get(first, f'the language “{first}”')}."
    if d.plan.quality.record:
        text += (
            f" For each page, we {t.record} how long the study {t.is_} out of focus and how many "
            f"characters {t.are} pasted."
        )
    return text


def _block(d: Describer, block: Block) -> str:
    t = d.tense
    text = f"Participants then {t.go} through {spelled(block.rounds)} rounds."
    if block.for_each:
        factors = joined(f"the {d.labels.factor(name)}" for name in block.for_each)
        each = "level" if len(block.for_each) == 1 else "combination"
        text = (
            f"Participants then {t.go} through {spelled(for_each_repeats(d.plan, block))} "
            f"{_repeat_noun(d)}s, one for each {each} of {factors}, in an order that {t.is_} "
            "counterbalanced by a Williams (1949) design."
        )
        if block.rounds:
            text += f" Each part {t.has} {spelled(block.rounds)} rounds."
    opening = f"In each {'round' if block.rounds else _repeat_noun(d)}, they"
    for number, step in enumerate(block.steps):
        text += " " + _step(d, step, "Participants then" if number else opening)
    return text


def _repeat_noun(d: Describer) -> str:
    """Return the word for a `for_each` repeat. "Round" is taken if the study has `rounds`."""
    return "part" if d.plan.has_rounds else "round"


def _step(d: Describer, step: Step, opening: str) -> str:
    """Tell what all who meet a step do there. The design tells whatever is special to some."""
    account = d.steps[step.name]
    if only := _who_meets(d, step.when):
        opening = f"{only}, participants then"
    if only_condition_of(d, account)[0] or TASK not in account.shared:
        verb = getattr(d.tense, d.outline.variants[step.name][0].activity.verb)
        task = f"{verb} {account.noun}, as described above"
    else:
        task = account.shared[TASK]
    details = [] if only_condition_of(d, account)[0] else _details(account)
    text = f"{opening} {task}."
    for auxiliary in ("were", "are"):  # "They were then assigned" reads better.
        text = text.replace(f" then {auxiliary} ", f" {auxiliary} then ", 1)
    return " ".join([text, *details])


def _details(account: StepAccount) -> list[str]:
    """Return a step's shared facts after its task, but none that the design tells by level."""
    return [fact for key, fact in account.shared.items() if isinstance(key, str) and key != TASK]


def _who_meets(d: Describer, when: When) -> str:
    """Return words such as "In the condition with the long list", or none if all are meant."""
    parts = [_conditions(d, {n: levels for n, levels in when.items() if d.is_manipulated(n)})]
    for name, levels in when.items():
        if d.is_round(name):
            parts.append(f"in {rounds_in_words(levels)}")
        elif name in d.plan.branches:
            answers = (d.wording(d.questions[name], f"options.{option}") for option in levels)
            answer = f"the answer on {d.labels.measure(name)}"
            parts.append(f"if {answer} {d.tense.is_} {joined(answers, 'or')}")
    said = list(filter(None, parts))
    return capitalised(joined(said)) if said else ""


def _conditions(d: Describer, when: When) -> str:
    """Return that part of those words which is about experimental factors."""
    limits = {
        name: levels
        for name, levels in when.items()
        if len(levels) < len(d.plan.factors[name].levels)
    }
    if not limits:
        return ""
    phrases = [
        joined((d.labels.condition(name, level) for level in levels), "or")
        for name, levels in limits.items()
    ]
    several = any(len(levels) > 1 for levels in limits.values())
    noun = _repeat_noun(d) if limits.keys() <= d.plan.within.keys() else "condition"
    return f"in the {noun}{'s' * several} with {joined(phrases)}"


def _debrief(d: Describer) -> Iterator[str]:
    """Say what the debriefing reveals. A passage for some conditions is part of the design."""
    t = d.tense
    yield f"Finally, participants {t.are} debriefed."
    if d.outline.has_disclosures:
        yield f"The debriefing {t.reveals} that predicted ratings {t.have} been altered."
    for passage in () if d.outline.mode == PILOT else d.plan.debrief:
        if only := _who_meets(d, passage.when):
            text = d.materials.texts.get(f"debrief.{passage.name}") if d.materials else None
            which = f", which {d.narrator.reads(text, is_markdown=True)}" if text else ""
            yield sentence(f"{only}, the debriefing {t.includes} a further passage{which}")
