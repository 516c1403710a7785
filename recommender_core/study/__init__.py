"""Loads a study's folder into a validated, frozen Study."""

from recommender_core.experiment.loaded_study import Study
from recommender_core.study.loading import find_study, load_study

__all__ = ["Study", "find_study", "load_study"]
