"""This package has one screen for each type of step that a study can declare.

Each folder but `parts` is a phase of a study, and holds nothing but screens. A screen's template is
in the oTree app of its phase, at the top of the project.

    consent/           consent, assign
    elicitation/       practice, choices, ratings, favourites
    intervention/      text
    recommendations/   list, compare, ranking, price
    rating_displays/   anchors
    survey/            questions, quiz, page
    debrief/           the last page

One module tells a screen's whole story: its settings, its default texts, and what it draws, shows,
accepts and simulates. To write a new one, read `screen.py`, and copy `elicitation/practice.py`.

`visit.py` is what a screen gets to know of a participant. `sequence.py` builds the screens of a
plan. `parts/` holds what screens are made from, such as forms, questionnaires and lists.
"""
