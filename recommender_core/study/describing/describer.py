"""Sort what the steps say of themselves into what all conditions share, and what differs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from recommender_core.experiment.content.texts import fill
from recommender_core.experiment.description import Description
from recommender_core.experiment.narrator import FactKey, Facts, Narrator, Unremarkable
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND, Step
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.prose import Tense, ordinal, plain, quoted, sentence
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.files.reports.markdown import Paragraph

_PARTS_OF_A_PAGE = {"intro": "introduction", "delivery": "text on delivery"}
Levels = tuple[str, ...]


@dataclass(frozen=True)
class StepAccount:
    """A StepAccount holds the facts of one step, apart by whether they differ by condition."""

    step: Step
    noun: str
    """These words tell the step from all others, as in "the second text"."""
    is_one_of_several: bool
    shared: Facts
    differing: Mapping[Levels, Mapping[Levels, Facts]]
    """The facts stand by the factors on which they depend, and then by those factors' levels."""


class Describer:
    """A Describer holds one version of a study, for the functions that write about it."""

    def __init__(self, description: Description, tense: Tense, mode: str = EXPERIMENT) -> None:
        self.description = description
        self.plan = description.plan
        self.labels = self.plan.labels
        self.materials = description.materials
        self.tense = tense
        self.outline = Outline(self.plan, mode)
        self.narrator = Narrator(self.plan, tense, description.questionnaires, self.materials)

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The questions of all questionnaires, by name."""
        return {
            q.name: q for each in self.description.questionnaires.values() for q in each.questions
        }

    def wording(self, question: Question, part: str = "text") -> str:
        """Return a question's text, or a part such as `options.yes`, in quotation marks."""
        text = self.description.wording.get(f"questions.{question.name}.{part}")
        if not isinstance(text, str):
            return quoted(plain(part.rpartition(".")[2] if part != "text" else question.name))
        return quoted(fill(text, {"expected": question.expected}))

    def is_round(self, name: str) -> bool:
        """Tell whether this name in a `when` or a `by` counts the rounds."""
        return name == ROUND and self.plan.has_rounds

    def is_manipulated(self, name: str) -> bool:
        """Tell whether this name is of an experimental factor, and not a round or a question."""
        return name in self.plan.factors and not self.is_round(name)

    @cached_property
    def steps(self) -> dict[str, StepAccount]:
        """The account of each step, by its name."""
        nouns = {name: each[0].activity.noun for name, each in self.outline.variants.items()}
        total, so_far = Counter(nouns.values()), Counter[str]()
        accounts = {}
        for step in self.outline.steps:
            noun = nouns[step.name]
            so_far[noun] += 1
            is_one_of_several = total[noun] > 1
            which = f"the {ordinal(so_far[noun])}" if is_one_of_several else "the"
            shared, differing = compare_facts(
                self.outline.variant_levels[step.name], self._facts(step, f"{which} {noun}")
            )
            accounts[step.name] = StepAccount(
                step, f"{which} {noun}", is_one_of_several, shared, differing
            )
        return accounts

    def _facts(self, step: Step, noun: str) -> list[Facts]:
        """Return the facts of each variant of a step, with any other text that differs."""
        variants = self.outline.variants[step.name]
        narrators = [
            self.narrator.for_step(self.outline.mode, step.name, index)
            for index in range(len(variants))
        ]
        facts = [settings.describe(n) for settings, n in zip(variants, narrators, strict=True)]
        told = {key for each in facts for key in each}
        for key, texts in _other_texts(variants, narrators).items():
            if key not in told and len(set(texts)) > 1:
                part = key.rpartition(".")[2]
                for each, text in zip(facts, texts, strict=True):
                    says = (
                        self.narrator.reads(text) if text else f"{self.tense.is_} the default one"
                    )
                    each[key] = sentence(f"The {_PARTS_OF_A_PAGE.get(part, part)} of {noun} {says}")
        # The levels of the factor `recommender` are described by what each recommender does.
        levels = self.outline.variant_levels[step.name]
        for settings, cell in zip(variants, levels, strict=True):
            if settings.recommenders(self.plan) != [cell.get(RECOMMENDER)]:
                return facts
        return [{key: each[key] for key in each if key != RECOMMENDER} for each in facts]

    def appendices(self) -> Iterator[tuple[str, list[Paragraph]]]:
        """Yield the name and the paragraphs of each text that was too long to quote in place."""
        for text, name in self.narrator.appendices.items():
            yield name, [Paragraph(line, style="quotation") for line in text.splitlines() if line]


def _other_texts(variants: Sequence[object], narrators: Sequence[Narrator]) -> dict[str, list[str]]:
    """Return each variant's title, introduction and the like, which `describe` passes over."""
    if narrators[0].materials is None:
        return {
            name: [
                n.text(name, getattr(each, name, ""))
                for each, n in zip(variants, narrators, strict=True)
            ]
            for name in ("title", "intro", "delivery")
        }
    keys = [key for n in narrators for key in n.texts if not key.startswith("text.terms.")]
    return {key: [n.text(key) for n in narrators] for key in dict.fromkeys(keys)}


def compare_facts(
    cells: Sequence[Cell], facts: Sequence[Facts]
) -> tuple[Facts, dict[Levels, dict[Levels, Facts]]]:
    """Return the facts that all `cells` share, and the others as `StepAccount.differing` has them.

    An unremarkable fact is left out unless some cell has another in its place.
    """
    shared: Facts = {}
    differing: dict[Levels, dict[Levels, Facts]] = defaultdict(lambda: defaultdict(dict))
    for key in _keys_in_order(facts):
        texts = [each.get(key, "") for each in facts]
        said = set(filter(None, texts))
        if len(said) == 1 and isinstance(said.pop(), Unremarkable):
            continue
        factors = tuple(name for name in cells[0] if _depends_on(name, cells, texts))
        if not factors:
            shared[key] = texts[0]
        for cell, text in zip(cells, texts, strict=True):
            if factors and text:
                differing[factors][tuple(cell[name] for name in factors)][key] = text
    return shared, dict(differing)


def _keys_in_order(facts: Sequence[Facts]) -> list[FactKey]:
    """Return all keys. One that only some variants have follows the key that it follows there."""
    keys: list[FactKey] = []
    for each in facts:
        place = 0
        for key in each:
            if key not in keys:
                keys.insert(place, key)
            place = keys.index(key) + 1
    return keys


def _depends_on(factor: str, cells: Sequence[Cell], texts: Sequence[str]) -> bool:
    """Tell whether two cells that differ in this factor alone have different texts."""
    text_at: dict[Levels, str] = {}
    for cell, text in zip(cells, texts, strict=True):
        other_levels = tuple(level for name, level in cell.items() if name != factor)
        if text_at.setdefault(other_levels, text) != text:
            return True
    return False
