"""Describe an experiment as plain data, with the rules that follow from that data alone.

A study's folder is compiled into a `Plan`. The server, the simulator, the preview and the analysis
all read that plan, and every export carries a copy. Nothing in this package reads a file or a
database, or knows what a page looks like.

Start with `plan.py`, and then read what you need:

    plan             The Plan and its parts: factors, steps, blocks and measures.
    cells            The combinations of levels, and the orders of within-subject conditions.
    timeline         The steps in the order in which a participant meets them.
    by_level         Settings whose value depends on a factor's level.
    card             How much of an item its card shows.
    assignment       How a newcomer's cell is drawn, so that the cells end up equally full.
    hypotheses       The comparisons that a study declares in advance.
    confounders      What a hypothesis must adjust for because of the design.
    labels           The words by which reports call factors, levels, measures and hypotheses.
    questionnaire    Questions, screening and the scoring of scales.
    quality          The rules that flag careless work.

Two modules describe where participants come from. Their data stay out of the plan, because
completion codes must not get into exports:

    panel            Prolific, SONA, Connect or another panel, and the ways back to it.
    participant_ids  How the panel's ID for a person is read from the study's link.
"""
