"""Word what both papers' sections share: their opening, and the variables of their models."""

import re
from collections.abc import Iterable, Mapping

from recommender_core.analysis.report.document import Document
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.prose import joined

_FACTOR_AT_LEVEL = re.compile(r"(.+)\[(.+)\]")


def begin_section(document: Document, sample: Sample, title: str, source: str) -> None:
    """Begin a section that follows a paper, and say how it stands to the declared hypotheses."""
    if sample.plan.hypotheses:
        document.section(f"{title}, as in the paper")
    else:
        document.exploratory_section(title)
    text = f"This section follows {source}."
    if sample.plan.hypotheses:
        text += (
            " It is for comparison with that paper, and decides none of the declared hypotheses. "
            "Those have models and a correction of their own, so their p-values can differ."
        )
    document.text(text)


class ModelWords:
    """ModelWords calls the variables and terms of a paper's model by the study's labels."""

    def __init__(self, sample: Sample, own: Mapping[str, str] | None = None) -> None:
        """`own` has the words for the columns that the model adds to those of `sample.people`."""
        self._labels = sample.plan.labels
        self._own = own or {}
        self._names = {column: name for name, column in sample.columns.items()}

    def variable(self, column: str) -> str:
        """Return the words for a factor, a question or a score."""
        return self._own.get(column) or self._labels.factor(self._names.get(column, column))

    def variables(self, columns: Iterable[str]) -> str:
        """Return several variables in words, as in "age, gender and numeracy"."""
        return joined(map(self.variable, columns))

    def level(self, column: str, level: str) -> str:
        """Return the words for a factor's level or a question's option."""
        return self._labels.level(self._names.get(column, column), level)

    def where(self, column: str, level: str) -> str:
        """Return a phrase such as "with biased recommendations" or "among women"."""
        return self._labels.where(self._names.get(column, column), level)

    def term(self, term: str) -> str:
        """Return a term in words, as in "display (stars) × high" for `display[stars]:high`."""
        parts = []
        for part in term.split(":"):
            if match := _FACTOR_AT_LEVEL.fullmatch(part):
                parts.append(f"{self.variable(match[1])} ({self.level(match[1], match[2])})")
            else:
                parts.append(self.variable(part))
        return " × ".join(parts)

    def terms(self, terms: Iterable[str]) -> dict[str, str]:
        """Return the words for each of a table's terms."""
        return {term: self.term(term) for term in terms}
