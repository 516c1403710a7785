"""This package holds what screens are made from. No module here is a type of step.

Every screen uses:
    form                 reading and checking the submitted fields
    respondent           the simulated person whom a screen asks for decisions

Every page gets, with no work by its screen:
    playback             sound and video
    focus_and_pasting    the time out of focus, and how much was pasted

Some screens use:
    question, questionnaires         one question, and the base of screens that ask questionnaires
    cards                            what each item's card shows
    picks                            picking one item among several
    rating_pages, predictions        pages of ratings, and predicted ratings beside items
    recommended_lists, item_notes    a recommender's list, and the line under each of its items
    shelves                          the titled rows of a list in the layout `carousels`
    plugin_notes                     such lines, written by a plug-in
    actions                          what a person does while a page is open
    list_pages                       the base of `list` and `compare`, which is made from:
    reactions, controls, viewing     likes and ratings, sliders and filters, and what was in view
    browsing                         searching the catalogue, and paging through it
    purchase                         amounts of money, and buying for real
    own_template/                    a template that the researcher has written
    debrief_passages, way_back       what the last page says, and where it leads
"""
