"""Configure oTree. Each folder in studies/ becomes a session config and a room."""

import os
import sys

from study_pages import configs, production

production.guard(sys.argv, os.environ)

SESSION_CONFIGS = configs.session_configs()
ROOMS = configs.rooms()
PARTICIPANT_FIELDS = configs.participant_fields()
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1.0, "participation_fee": 0.0}

DEMO_PAGE_INTRO_HTML = (
    "Each folder in studies/ is listed here, to try out. Analysis and payments leave these "
    'sessions out. For real participants, use the study\'s <a href="/rooms">room</a>.'
)

# The admin's language. Participants get their session's `language`.
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "GBP"
USE_POINTS = False

ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = os.environ.get("OTREE_ADMIN_PASSWORD", "")
SECRET_KEY = os.environ.get("OTREE_SECRET_KEY", "for-development-only")
