"""Write what a panel needs to set a study up, for the command `recstudy recruit`.

Nothing here contacts a panel or moves money.

    posting   Gathers all the facts into one Posting. Start here.
    options   Checks what the researcher has typed: the server's address, devices and IDs.
    pay       Works out the minutes to announce, and the reward for them.
    codes     Makes completion codes, and saves them in study.toml.
    sheet     Writes the Posting as a sheet from which to fill in any panel's form.
    prolific  Writes the Posting as a draft for Prolific's API.
"""
