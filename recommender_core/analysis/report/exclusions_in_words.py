"""Word the rules of exclusion, for a Method section and a preregistration."""

from recommender_core.analysis import inclusion
from recommender_core.analysis.sample import IN_PILOT
from recommender_core.experiment import records
from recommender_core.experiment.prose import joined
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.measures import screening_rules


def exclusion_rules(d: Describer) -> dict[str, str]:
    """Return words that complete "We exclude those who …", by reason and in the order applied."""
    t, plan = d.tense, d.plan
    screening = screening_rules(d)
    outside = "to neither of the two groups compared"
    if plan.groups:
        groups = [d.labels.condition(plan.groups.question, each) for each in plan.groups.labels]
        outside += f" ({joined(groups)})"
    flags = [plan.quality.rules[flag] for flag in plan.quality.exclude]
    return {
        IN_PILOT: f"{t.take} part in the pilot",
        records.NO_CONSENT: f"{t.decline} consent",
        records.SCREENED_OUT: f"{t.do} not pass the screening"
        + (f" ({joined(screening, 'or')})" if screening else ""),
        records.FAILED_COMPREHENSION: f"{t.fail} the comprehension check",
        inclusion.UNFINISHED: f"{t.do} not finish",
        records.ERASED: f"{t.ask} for their data to be erased",
        records.LEFT_OUT: f"{t.withdraw} afterwards or {t.are} left out on request",
        inclusion.OUTSIDE_GROUPS: f"{t.belong} {outside}",
        inclusion.FAILED_ATTENTION: f"{t.fail} an attention check",
        inclusion.FLAGGED: f"{t.fail} a check of data quality"
        + (f" (they {joined(flags, 'or')})" if flags else ""),
    }
