"""Write random studies that `check` accepts, each made from a seed.

A study grows by random additions, and one that `check` refuses is taken back. So nothing here
knows the rules of a valid study, and whatever `check` lets through can come up.

To add a screen or a setting, edit `steps.py`. Recommenders, factors, hypotheses and the other
sections of study.toml are in `sections.py`, and questions in `questionnaires.py`. Rounds, branches
and answers as settings are in `interaction.py`.
"""

from tests.support.random_studies import sections
from tests.support.random_studies.draft import Draft
from tests.support.random_studies.interaction import ADDITIONS
from tests.support.random_studies.materials import add_catalogue, write_models
from tests.support.random_studies.steps import STEPS, add_entry, add_step

FEATURED = 3
"""So many screen types are certain to be in a study. Consecutive seeds take turns at them."""
INTERACTIVE = 2
"""They also take turns at so many of the interactive additions."""


def write_random_study(folder, seed):
    """Write the study of this seed to the folder, and return the content of its study.toml."""
    draft = Draft(folder, seed)
    add_catalogue(draft)
    draft.add(sections.add_panel)
    draft.add(add_entry)
    draft.add(sections.add_groups_and_strata, chance=0.7)
    for step_type in draft.some(["choices", "ratings", "favourites"], 1, 2):
        draft.add(add_step, step_type)
    for _ in range(draft.number(2, 4)):
        draft.add(sections.add_recommender)
    draft.add(sections.add_rules_for_recommenders, chance=0.3)

    types = list(STEPS)
    first = FEATURED * seed + seed // len(types)  # Later rounds put other types together.
    featured = [types[(first + offset) % len(types)] for offset in range(FEATURED)]
    if "anchors" in featured and not draft.steps_of_type("ratings"):
        draft.add(add_step, "ratings")
    for _ in range(draft.pick([0, 1, 1, 1, 2, 2])):
        draft.add(sections.add_between_factor)
    for _ in range(draft.pick([0, 0, 0, 0, 1, 1, 2])):
        draft.add(sections.add_block)
    for step_type in featured:
        draft.add(add_step, step_type)
    first = INTERACTIVE * seed
    for offset in range(INTERACTIVE):
        # The second one's distance grows with the seed, so that all pairs come up.
        draft.add(ADDITIONS[(first + offset * (1 + seed // len(ADDITIONS))) % len(ADDITIONS)])

    for _ in range(draft.number(1, 5)):
        draft.add(sections.add_hypothesis)
    draft.add(sections.add_papers_analysis, chance=0.3)
    draft.add(sections.add_quality_rules, chance=0.4)
    draft.add(sections.add_debrief_passage, chance=0.3)
    if not draft.chance(0.08):  # Otherwise it runs as a pilot.
        write_models(draft)
    return draft.settings
