"""Describe a study inside its database and its export, so that one download suffices to analyse."""

import json
from typing import Self

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.files.catalogue import RECOMMENDATION
from recommender_core.files.model_file import Provenance
from recommender_core.files.settings import Settings


class Description(Settings):
    """A Description holds all that an analysis needs to know about one version of a study.

    It leaves out the completion codes. Databases and exports store it, so a field may be added
    with a default, and none may be removed. Read a stored one with `migrate_description`.
    """

    name: str
    study_fingerprint: str
    model_fingerprint: str | None
    provenance: Provenance | None
    """How the model in model.npz was trained."""
    further_provenance: tuple[Provenance, ...] = ()
    """How the models in models/ were trained."""
    mode: str
    """Whether this version runs as a pilot or as the experiment."""
    plan: Plan
    questionnaires: dict[str, Questionnaire]
    wording: dict[str, str | list[str]]
    """The questionnaires' texts in the first language, by their keys in a language file."""
    items: int | None = None
    """How many items the catalogue has, or None if that was not stored."""
    pool: int | None = None
    """How many items can be recommended, or None if that was not stored."""

    @classmethod
    def of(cls, study: Study) -> Self:
        """Describe the study as it is loaded."""
        entries = study.texts[study.plan.languages[0]].entries
        provenances = [model.provenance for model in study.models.found.values()]
        return cls(
            name=study.name,
            study_fingerprint=study.fingerprint,
            model_fingerprint=study.models.fingerprint,
            provenance=provenances[0] if provenances else None,
            further_provenance=tuple(provenances[1:]),
            mode=study.mode,
            plan=study.plan,
            questionnaires=dict(study.questionnaires),
            wording={key: text for key, text in entries.items() if key.startswith("question")},
            items=len(study.catalogue.ids),
            pool=len(study.catalogue.pool(RECOMMENDATION)),
        )

    @property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """Return the between factors to whose levels people were assigned. A pilot has none."""
        return self.plan.between if self.mode == EXPERIMENT else {}

    def to_json(self) -> str:
        """Return the compact JSON that databases and exports store."""
        return json.dumps(self.model_dump(mode="json", exclude_unset=True), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read back what `to_json` has just returned."""
        return cls.model_validate(json.loads(text))
