"""What an export says about its study, so that one download is enough for the analysis."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, Self

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.files.model_file import Provenance
from recommender_core.files.settings import Settings

_PART_LENGTH = 8000  # Even when quoted again, a part fits a spreadsheet's cell.


class Description(Settings):
    """One version of a study. Completion codes are left out.

    Databases and exports hold it: a field may be added with a default, and none may go.
    """

    name: str
    study_fingerprint: str
    model_fingerprint: str | None
    provenance: Provenance | None
    """Of the model in model.npz."""
    further_provenance: tuple[Provenance, ...] = ()
    mode: str
    plan: Plan
    questionnaires: dict[str, Questionnaire]
    wording: dict[str, str | list[str]]
    """The questionnaires' texts in the first language, by their keys in a language file."""
    items: int | None = None
    pool: int | None = None
    """How many items can be recommended. The first release noted neither number."""

    @classmethod
    def of(cls, study: Study) -> Self:
        entries = study.texts[study.plan.languages[0]].entries
        models = [model.provenance for model in study.models.found.values()]
        return cls(
            name=study.name,
            study_fingerprint=study.fingerprint,
            model_fingerprint=study.models.fingerprint,
            provenance=models[0] if models else None,
            further_provenance=tuple(models[1:]),
            mode=study.mode,
            plan=study.plan,
            questionnaires=dict(study.questionnaires),
            wording={key: text for key, text in entries.items() if key.startswith("question")},
            items=len(study.catalogue.ids),
            pool=len(study.catalogue.pool(RECOMMENDATION)),
        )

    @property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """The between factors to whose levels people were assigned."""
        return self.plan.between if self.mode == EXPERIMENT else {}

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json", exclude_unset=True), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        content: dict[str, Any] = json.loads(text)
        if "config" in content:  # As the first release wrote it.
            from recommender_core.study.loading import format_1

            assigned = content.pop("factors")
            content["mode"] = EXPERIMENT if assigned else PILOT
            content["plan"] = format_1.described_plan(
                content.pop("config"), assigned, content["questionnaires"]
            )
        return cls.model_validate(content)

    def parts(self) -> Iterator[str]:
        """JSON strings in plain ASCII, which survive a spreadsheet's encodings and trimming."""
        text = self.to_json()
        for start in range(0, len(text), _PART_LENGTH):
            yield json.dumps([text[start : start + _PART_LENGTH]])

    @classmethod
    def from_parts(cls, parts: Iterable[str]) -> Self:
        return cls.from_json("".join(json.loads(part)[0] for part in parts))
