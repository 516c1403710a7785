"""Say what a study varies, and exactly what differs between its conditions."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from recommender_core.experiment.narrator import TASK, Facts
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND
from recommender_core.experiment.prose import capitalised, continued, joined, so_many, spelled
from recommender_core.experiment.records import PILOT
from recommender_core.files.reports.markdown import Paragraph
from recommender_core.study.describing.describer import Describer, Levels, StepAccount
from recommender_core.study.describing.recommenders import compare_recommenders

Sentences = dict[Levels, dict[Levels, list[str]]]
"""What is to be said of some conditions stands by their factors, and then by their levels."""


def design_of(d: Describer) -> Iterator[Paragraph]:
    """Yield the outline of the design, and then each factor with what its levels change."""
    t = d.tense
    if d.outline.mode == PILOT:
        yield Paragraph(f"The study {t.is_} a pilot without conditions, to collect training data.")
        return
    factors = factors_of(d)
    yield Paragraph(_outline(d, factors))
    sentences = _differences(d, factors)
    for name, levels in factors.items():
        yield from _factor(d, name, levels, sentences.pop((name,), {}))
    if d.plan.has_rounds and (by_round := sentences.pop((ROUND,), None)):
        yield Paragraph(
            f"The rounds {t.come} in the same order for all, and {t.differ}.", "Rounds."
        )
        yield from _rounds(by_round)
    for name in d.plan.answer_options:
        yield from _answer(d, name, sentences.pop((name,), {}))
    for names, by_levels in sentences.items():
        if len(names) > 1:
            both = joined(
                f"the {'answer on ' * (name in d.plan.branches)}{d.labels.factor(name)}"
                for name in names
            )
            yield Paragraph(f"The following {t.depends} on {both} together:")
            for levels, said in by_levels.items():
                cell = d.labels.cell(dict(zip(names, levels, strict=True)))
                yield Paragraph(" ".join(said), f"{capitalised(cell)}.", "bullet")


def factors_of(d: Describer) -> dict[str, Levels]:
    """Return the factors that have several levels, with those that a step varies by itself."""
    found = {name: list(f.levels) for name, f in d.plan.factors.items() if d.is_manipulated(name)}
    for account in d.steps.values():
        for key in account.shared:
            if isinstance(key, tuple):
                found.setdefault(key[0], []).append(key[1])
    for settings in d.outline.settings_of_type("compare"):
        found.setdefault(RECOMMENDER, []).extend(settings.lists)
    distinct = {name: tuple(dict.fromkeys(levels)) for name, levels in found.items()}
    return {name: levels for name, levels in distinct.items() if len(levels) > 1}


def _outline(d: Describer, factors: Mapping[str, Levels]) -> str:
    """Name the kind of design, as in "a 2 (recommender) × 2 (size) between-subjects design"."""
    t = d.tense
    if not factors and d.plan.answer_options:
        return f"The study {t.has} no experimental factors."
    if not factors:
        return f"The study {t.has} no experimental factors: all participants {t.get} the same."
    between = [name for name in factors if name in d.plan.between]
    kind = "mixed"
    if len(between) in (0, len(factors)):
        kind = "between-subjects" if between else "within-subjects"
    if len(factors) == 1:
        return f"The experiment {t.has} a {kind} design with one factor."
    sizes = " × ".join(
        f"{len(levels)} ({d.labels.factor(name)})" for name, levels in factors.items()
    )
    article = "an" if sizes.startswith(("8", "11 ", "18 ")) else "a"
    text = f"The experiment {t.has} {article} {sizes} {kind} design"
    if len(between) > 1:
        cells = math.prod(len(factors[name]) for name in between)
        text += f", with {spelled(cells)} groups of participants"
    return f"{text}."


def _factor(
    d: Describer, name: str, levels: Levels, said: Mapping[Levels, list[str]]
) -> Iterator[Paragraph]:
    t = d.tense
    if name in d.plan.between:
        how = "between participants"
    elif name in d.plan.within:
        how = "within participants"
    elif name == RECOMMENDER:
        how = f"within participants, between lists that {t.stand} side by side"
    else:
        how = f"within participants, from {d.labels.item} to {d.labels.item}"
    text = f"This factor {t.has} {so_many(len(levels), 'level')} and {t.varies} {how}."
    sentences = {level: list(said.get((level,), ())) for level in levels}
    if name == RECOMMENDER:
        shared, own = compare_recommenders(
            d, [each for each in levels if each in d.plan.recommenders]
        )
        text = " ".join(
            [text, *(f"At every level, {continued(fact)}" for fact in shared[:1]), *shared[1:]]
        )
        for level, facts in own.items():
            sentences[level] = [*facts, *sentences[level]]
    lead = f"{capitalised(d.labels.factor(name))}."
    if not any(sentences.values()):
        called = joined(d.labels.level(name, level) for level in levels)
        yield Paragraph(f"{text} The levels {t.are} {called}.", lead)
        return
    yield Paragraph(text, lead)
    # A level that only lacks a step is easier to understand after one that has it.
    lacking = _lacking(d, "")
    for level in sorted(
        levels, key=lambda each: all(s.startswith(lacking) for s in sentences[each])
    ):
        words = " ".join(sentences[level]) or f"Nothing {t.is_} added."
        yield Paragraph(words, f"{capitalised(d.labels.level(name, level))}.", "bullet")


def _rounds(said: Mapping[Levels, list[str]]) -> Iterator[Paragraph]:
    """Yield what is special to some rounds. Rounds that are alike share their paragraph."""
    rounds_with: dict[str, list[str]] = defaultdict(list)
    for (number,), sentences in said.items():
        rounds_with[" ".join(sentences)].append(number)
    for text, numbers in rounds_with.items():
        yield Paragraph(text, f"{capitalised(rounds_in_words(numbers))}.", "bullet")


def rounds_in_words(numbers: Sequence[str]) -> str:
    """Return words such as "round 1", "rounds 1 and 3" or "rounds 2 to 6"."""
    ordered = sorted(map(int, numbers))
    if len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1:
        return f"rounds {ordered[0]} to {ordered[-1]}"
    return f"round{'s' * (len(ordered) > 1)} {joined(map(str, ordered))}"


def _answer(d: Describer, name: str, said: Mapping[Levels, list[str]]) -> Iterator[Paragraph]:
    """Describe a question whose answer decides what participants meet."""
    t, question = d.tense, d.questions[name]
    decided = f"what they {t.see}" if name in d.plan.branches else f"which recommender they {t.get}"
    text = (
        f"Participants' own answer to {d.wording(question)} {t.decides} {decided}. This {t.is_} "
        f"not randomised, so those who {t.answer} differently may also differ in other ways."
    )
    yield Paragraph(text, f"{capitalised(d.labels.measure(name))}.")
    for (option,), sentences in said.items():
        lead = f"After {d.wording(question, f'options.{option}')}."
        yield Paragraph(" ".join(sentences), lead, "bullet")


def _lacking(d: Describer, step: str) -> str:
    return f"Participants {d.tense.are} not shown {step}"


def _differences(d: Describer, factors: Mapping[str, Levels]) -> Sentences:
    """Gather what all steps say of single conditions."""
    sentences: Sentences = defaultdict(lambda: defaultdict(list))
    for account in d.steps.values():
        for names, levels, facts in _differences_in(d, account):
            sentences[names][levels] += _placed(account, facts)
        for name, shown_at in account.step.when.items():
            for level in set(factors.get(name, ())) - set(shown_at):
                sentences[name,][level,].append(_lacking(d, f"{account.noun}."))
    return sentences


def _differences_in(d: Describer, account: StepAccount) -> Iterator[tuple[Levels, Levels, Facts]]:
    """Yield some factors, one level of each, and the step's facts that hold just there."""
    own: dict[tuple[Levels, Levels], Facts] = defaultdict(dict)
    for key, fact in account.shared.items():
        if isinstance(key, tuple):
            own[key[:1], key[1:]][key] = fact
    names, shown_at = only_condition_of(d, account)
    if names:
        own[names, shown_at] = {k: v for k, v in account.shared.items() if isinstance(k, str)}
    for names, by_levels in account.differing.items():
        for levels, facts in by_levels.items():
            own[names, levels] |= facts
    for (names, levels), facts in own.items():
        yield names, levels, facts


def only_condition_of(d: Describer, account: StepAccount) -> tuple[Levels, Levels]:
    """Return the factors and the levels of the one condition that has this step, if just one has.

    The whole step is then what makes that condition, so the design describes it.
    """
    if not all(map(d.is_manipulated, account.step.when)):
        return (), ()
    when = {
        name: levels
        for name, levels in account.step.when.items()
        if len(d.plan.factors[name].levels) > 1
    }
    conditions = list(product(*when.values()))
    return (tuple(when), conditions[0]) if len(conditions) == 1 else ((), ())


def _placed(account: StepAccount, facts: Facts) -> list[str]:
    """Return a step's facts as sentences, which name the step if there are several like it."""
    sentences = [f"Participants {fact}." if key == TASK else fact for key, fact in facts.items()]
    if sentences and account.is_one_of_several and account.noun not in sentences[0]:
        sentences[0] = f"At {account.noun}, {continued(sentences[0])}"
    return sentences
