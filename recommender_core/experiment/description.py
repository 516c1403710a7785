"""Describe a study inside its database and its export, so that one download suffices to analyse."""

import json
import textwrap
from typing import Any, Self

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.materials import Materials
from recommender_core.experiment.plan.card import DEFAULT_CARD
from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.parts.item_notes import NOTE, entries_shown_by
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import sequences_of
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION
from recommender_core.files.model_file import Provenance
from recommender_core.files.settings import Settings
from recommender_core.models.recommenders.catalogue_columns import has_genres, popularity_column

_EXAMPLES = 3
_LONGEST_TITLE = 140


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
    materials: Materials | None = None
    """The steps' texts and some facts about the items, or None if they were not stored."""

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
            materials=_materials_of(study),
        )

    @property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """Return the between factors to whose levels people were assigned. A pilot has none."""
        return self.plan.between if self.mode == EXPERIMENT else {}

    def with_labels(self, labels: Labels) -> Self:
        """Return a copy in which the study's parts are called by these labels."""
        return self.model_copy(update={"plan": self.plan.changed(labels=labels)})

    def without_catalogue(self) -> Self:
        """Return a copy that quotes no item, for a researcher who may not publish them."""
        if self.materials is None:
            return self
        materials = self.materials.model_copy(update={"example_titles": ()})
        return self.model_copy(update={"materials": materials})

    def to_json(self) -> str:
        """Return the compact JSON that databases and exports store."""
        return json.dumps(self.model_dump(mode="json", exclude_unset=True), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read back what `to_json` has just returned."""
        return cls.model_validate(json.loads(text))


def _materials_of(study: Study) -> Materials:
    """Gather what a Method section needs from the study's files."""
    language, catalogue = study.plan.languages[0], study.catalogue
    wording = study.texts[language]
    text_keys = {
        sequence.mode: {
            step.name: tuple(_text_keys(screen, study) for screen in sequence.variants(step))
            for step in sequence.steps
        }
        for sequence in sequences_of(study.plan)
    }
    variants = [keys for steps in text_keys.values() for step in steps.values() for keys in step]
    keys = [key for variant in variants for key in variant.values()]
    keys += [f"debrief.{passage.name}" for passage in study.plan.debrief if passage.when]
    # The examples lie evenly over the catalogue, whose rows are often sorted by category.
    examples = catalogue.ids[:: max(len(catalogue.ids) // _EXAMPLES, 1)][:_EXAMPLES]
    parts = {
        "description": any(catalogue.description(item, language) for item in catalogue.ids),
        "image": catalogue.has_images,
        "clip": study.has_item_media,
    }
    model = study.models.choice
    fits = (model.base, model.deconfounded) if model else ()
    notes = [wording.text(variant[NOTE]) for variant in variants if NOTE in variant]
    return Materials(
        texts={key: wording.text(key) for key in keys if key in wording},
        entries_in_notes=entries_shown_by(notes, catalogue, language),
        text_keys=text_keys,
        rating_labels=tuple(wording.labels("ratings.labels")),
        own_displays=tuple(name for name, each in study.displays.items() if each.is_own),
        elicitation_pool=len(catalogue.pool(ELICITATION)),
        example_titles=tuple(_shortened(catalogue.title(item, language)) for item in examples),
        shown_with=tuple(part for part, exists in parts.items() if exists),
        card=study.plan.card.with_defaults(DEFAULT_CARD),
        has_own_style=bool(study.style.rules),
        has_genres=has_genres(catalogue),
        has_popularity_column=popularity_column(catalogue) is not None,
        groups_in_training=tuple(model.groups) if model else (),
        fold_in_penalties=tuple(float(f"{fit.fold_in_penalty:.3g}") for fit in fits),
    )


def _text_keys(screen: Screen[Any], study: Study) -> dict[str, str]:
    """Map each text that a screen's page asks for to the key of the wording that it gets."""
    if screen.type == "consent":  # It is the same for all, and holds the researchers' addresses.
        return {}
    wording = study.texts[study.plan.languages[0]]
    keys = {}
    for asked_for, own in screen.own_texts(wording.entries).items():
        key = own.key if own.key in wording.entries else asked_for
        if key in wording:
            keys[asked_for] = key
    return keys


def _shortened(title: str) -> str:
    shortened = textwrap.shorten(title, _LONGEST_TITLE, placeholder=" …")
    return title[:_LONGEST_TITLE] + "…" if shortened == "…" else shortened
