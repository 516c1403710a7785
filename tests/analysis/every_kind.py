"""Hypotheses of every kind that a report must word and draw, for the study in `planted.py`."""

from tests.analysis.planted import LISTS, SIZE, STYLE

STYLES = 'style = ["plain", "bold", "warm"]'
SLOPES_AND_OMNIBUS = {
    "slope": 'outcome = "joy"\nslope = "trust"\nsmallest_effect = 0.2',
    "no_slope": 'outcome = "after.mood"\nslope = "value"',
    "moderated": f'outcome = "after.mood"\nslope = "before.mood"\n{SIZE}',
    "twice_moderated": 'outcome = "joy"\nslope = "trust"\n'
    'compare = { style = ["bold", "plain"], size = ["long", "short"] }',
    "set_slope": 'outcome = "pay.price"\nslope = "pay.shown"',
    "slope_of_yes": 'outcome = "again"\nslope = "after.mood"',
    "slope_of_colour": 'outcome = "colour"\nslope = "after.mood"',
    "slope_of_picks": f'outcome = "duel.picked"\nslope = "before.mood"\n{LISTS}',
    "slope_of_time": 'outcome = "offer.seconds"\nslope = "duel.seconds"',
    "styles": f'outcome = "trust"\ncompare = {{ {STYLES} }}\nsmallest_effect = 0.4',
    "styles_by_size": f'outcome = "trust"\ncompare = {{ {STYLES}, size = ["long", "short"] }}',
    "slopes_by_style": f'outcome = "joy"\nslope = "trust"\ncompare = {{ {STYLES} }}',
    "picks_by_style": f'outcome = "offer.picked_any"\ncompare = {{ {STYLES} }}',
    "time_by_style": f'outcome = "offer.seconds"\ncompare = {{ {STYLES} }}',
    "time": f'outcome = "offer.seconds"\n{STYLE}',
    "backwards": f'outcome = "trust"\n{STYLE}\nexpect = "less"',
}
