"""List whom to approve, give a bonus, credit or debrief, for the command `recstudy payments`.

Nothing here contacts a panel or moves money. The researcher pastes the lists into the panel.

    payout       Writes the whole folder of lists from an export. Start here.
    people       Reads the export's participants, each with the pages that they went through.
    approvals    Decides whom to approve or credit, and compares Prolific's records with ours.
    bonuses      Adds up each person's bonus, and reads and writes the files that list bonuses.
    bonus_lists  Decides which bonuses are due, and lists them.
    ledger       Remembers which bonuses were listed or paid, so that none is paid twice.
    debriefing   Writes the debrief for those who left early.

A *panel study* is one posting on the panel. One export may hold several, such as a pilot and the
experiment, and a panel's bulk fields take one at a time. So each gets lists of its own.
"""
