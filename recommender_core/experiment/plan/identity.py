from recommender_core.experiment.plan.participant_ids import clean_id as clean_id  # noqa  # MOVED
from recommender_core.experiment.plan.participant_ids import label_for as label_for  # noqa  # MOVED
from recommender_core.experiment.plan.participant_ids import link_parameters as link_parameters  # noqa  # MOVED
from recommender_core.experiment.plan.participant_ids import given_id as given_id  # noqa  # MOVED
from recommender_core.experiment.plan.participant_ids import ID_COLUMNS as ID_COLUMNS  # noqa  # MOVED
from recommender_core.experiment.plan.participant_ids import PanelIds as Ids  # noqa  # MOVED
from recommender_core.experiment.plan.participant_ids import LinkParameters as Query  # noqa  # MOVED
from recommender_core.experiment.plan.panel import ids_in as ids_in  # noqa  # MOVED
