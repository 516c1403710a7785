from recommender_core.experiment.plan.assignment import MAX_ALLOWANCE_MINUTES as MAX_ALLOWANCE_MINUTES  # noqa  # MOVED
from recommender_core.experiment.plan.assignment import PageLengths as PageLengths  # noqa  # MOVED
from recommender_core.experiment.plan.assignment import chance_of_finishing as chance_of_finishing  # noqa  # MOVED
from recommender_core.experiment.plan.assignment import PageEstimate as Estimate  # noqa  # MOVED
from recommender_core.experiment.plan.assignment import PlaceCounter as Places  # noqa  # MOVED
from recommender_core.experiment.plan.assignment import UnfinishedPerson as Unfinished  # noqa  # MOVED
