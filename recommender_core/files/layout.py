"""List the parts of the oTree project. The build reads this file, so it imports nothing."""

APPS = (
    "consent",
    "elicitation",
    "intervention",
    "recommendations",
    "rating_displays",
    "survey",
    "debrief",
)
SCHEMA_FILE = "study.schema.json"
PROJECT_PARTS = (
    *APPS,
    "study_pages",
    "_static",
    "studies/courses",
    "studies/jokes",
    "designs",
    SCHEMA_FILE,
    "settings.py",
    "requirements.txt",
    "Procfile",
    ".gitignore",
)
"""`recstudy init` copies these files and folders, besides `recommender_core` itself."""
