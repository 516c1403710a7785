"""An ethics board sees the experiment before the pilot has given it a model."""

from dataclasses import replace

import numpy as np

from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.trained_models import CHOICE_MODEL, Model
from recommender_core.files.model_file import Provenance
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.rating.model import RatingModel
from recommender_core.study import Study
from recommender_core.study.loading import with_recommenders


def with_stand_in_models(study: Study) -> Study:
    """They know nothing: they rank and predict at random."""
    stand_ins = {missing: _stand_in(missing, study) for missing in study.models.missing}
    models = replace(study.models, found={**study.models.found, **stand_ins})
    return with_recommenders(replace(study, models=models))


def _stand_in(model_type: str, study: Study) -> Model:
    plan, items = study.plan, study.catalogue.ids
    provenance = Provenance(simulated=False, source="", users=0, observations=0)
    draws = np.random.default_rng(0).random(len(items))
    met_by = np.random.default_rng(1).permutation(len(items))
    if model_type == CHOICE_MODEL:
        factors = Factors(np.zeros((len(items), 1)), draws, np.zeros(len(items)), 1.0)
        groups = plan.groups.labels if plan.groups else ()
        return ChoiceModel(
            items, provenance, factors, factors, groups, np.zeros((len(groups), 1)), 0, met_by
        )
    lowest, highest = scale = rating_task(plan).scale
    means = lowest + (highest - lowest) * (0.25 + draws / 2)
    unrelated = np.zeros((len(items), len(items)), np.int8)
    return RatingModel(items, scale, means, means, unrelated, provenance, met_by)
