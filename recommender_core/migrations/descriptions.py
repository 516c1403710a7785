"""Read the description of a study that any release has stored in a database or an export."""

import json
from typing import Any

from recommender_core.experiment.description import Description
from recommender_core.experiment.outline import Outline, basic_measures
from recommender_core.experiment.plan.plan import Factor, Plan
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.migrations.format_1.settings import StudyConfig
from recommender_core.migrations.format_1.translating import plan_of

_RULES_OF_0_2_0 = {
    "popularity": "liked",
    "exclude_own_items": False,
    "centre": "midpoint",
    "separate_repeats": False,
}
"""How release 0.2.0 recommended. It had no section [recommending], so its plans do not say."""


def migrate_description(text: str) -> Description:
    """Return the Description that the stored JSON `text` holds."""
    content: dict[str, Any] = json.loads(text)
    if "config" in content:  # Release 0.1.0 stored the settings of format 1, and no plan.
        assigned = content.pop("factors")
        content["mode"] = EXPERIMENT if assigned else PILOT
        content["plan"] = _plan_from(content.pop("config"), assigned, content["questionnaires"])
    elif "recommending" not in content["plan"]:
        content["plan"]["recommending"] = _RULES_OF_0_2_0
    return Description.model_validate(content)


def _plan_from(
    config: dict[str, Any], assigned: dict[str, list[str]], questionnaires: dict[str, Any]
) -> Plan:
    """Return the plan of a study that release 0.1.0 described.

    `assigned` holds the levels to which people were really assigned. It lacks any arm that the
    model could not serve.
    """
    plan = plan_of(StudyConfig.model_validate(config))
    served = {name: Factor(levels=tuple(levels)) for name, levels in assigned.items()}
    plan = plan.changed(factors=plan.factors | served)
    asked = {name: Questionnaire.model_validate(each) for name, each in questionnaires.items()}
    return plan.changed(measures=basic_measures(Outline(plan), asked))
