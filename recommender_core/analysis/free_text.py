"""Tell where an export may hold what people typed, besides their answers and their searches.

A plug-in that writes the notes under items can read a person's answers, and may quote them.
"""

from recommender_core.analysis.export.tables import Export
from recommender_core.experiment.screens.parts.item_notes import note_plugins


def has_notes_by_plugin(export: Export) -> bool:
    """Tell whether a plug-in wrote notes in any version of the study."""
    return any(note_plugins(version.plan) for version in export.descriptions)


def notes_may_quote_free_text(export: Export) -> bool:
    """Tell whether a plug-in wrote notes in a study that asks people to type an answer."""
    questionnaires = [q for version in export.descriptions for q in version.questionnaires.values()]
    asks_for_text = any(each.type == "text" for own in questionnaires for each in own.questions)
    return asks_for_text and has_notes_by_plugin(export)
