"""Write a posting as a draft study, in the form that Prolific's API and command line take."""

from typing import Any

from recommender_core.experiment.content.panel_texts import prolific_html
from recommender_core.experiment.records import (
    COMPLETED,
    FAILED_COMPREHENSION,
    NO_CONSENT,
    SCREENED_OUT,
)
from recommender_core.tools.recruiting.posting import Posting

CODE_TYPES = {
    COMPLETED: "COMPLETED",
    NO_CONSENT: "NO_CONSENT",
    FAILED_COMPREHENSION: "OTHER",  # It is no failed attention check, which can justify rejection.
    SCREENED_OUT: "FIXED_SCREENOUT",
}
RETURN_REASONS = {
    NO_CONSENT: "You did not consent to take part.",
    FAILED_COMPREHENSION: "The check of the instructions was not passed.",
}


def draft_of(posting: Posting) -> dict[str, Any]:
    """Return the draft as data for JSON."""
    assert posting.pay is not None
    study = posting.study
    blocklist = {"filter_id": "previous_studies_blocklist", "selected_values": posting.blocked}
    draft: dict[str, Any] = {
        "name": posting.title,
        "internal_name": internal_name(posting),
        "description": prolific_html(posting.description),
    }
    if posting.project:
        draft["project"] = posting.project
    return draft | {
        "external_study_url": posting.link,
        "prolific_id_option": "url_parameters",
        "completion_codes": [
            {
                "code": posting.panel.exits[status],
                "code_type": CODE_TYPES[status],
                "actions": [_action(posting, status)],
            }
            for status in posting.exits
        ],
        "total_available_places": posting.places,
        "estimated_completion_time": posting.timing.minutes,
        "reward": posting.pay.reward,
        "device_compatibility": posting.devices,
        "peripheral_requirements": ["audio"] if study.clips else [],
        "filters": [blocklist] if posting.blocked else [],
        "submissions_config": {
            "max_submissions_per_participant": 1,
            "max_concurrent_submissions": posting.at_once,
        },
    }


def internal_name(posting: Posting) -> str:
    """Return the study's name on the panel for the researcher, which participants do not see."""
    study = posting.study
    return f"{study.name} {study.mode} {study.fingerprint}"


def _action(posting: Posting, status: str) -> dict[str, Any]:
    """Return what Prolific does when someone enters the code of the exit for this status."""
    if status in RETURN_REASONS:
        return {"action": "REQUEST_RETURN", "return_reason": RETURN_REASONS[status]}
    if status == SCREENED_OUT and posting.screen_out:
        return {
            "action": "FIXED_SCREEN_OUT_PAYMENT",
            "fixed_screen_out_reward": posting.screen_out.reward,
            "slots": posting.screen_out.slots,
        }
    return {"action": "MANUALLY_REVIEW"}
