from recommender_core.experiment.screens.parts.own_template.layout import OwnPageLayout as OwnPageLayout  # noqa: F401, E501  # MOVED
