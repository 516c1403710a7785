"""Decide which version of a study each participant is served.

A researcher may edit a study's folder while people are midway. The edit reaches everybody who can
go on with it, so that a mended typo helps at once. Anyone else keeps the version that they began
with, which is restored from the database.

    choosing     Picks the version for a participant or a newcomer. Start here.
    on_disk      Loads the current version from the study's folder.
    in_database  Stores a copy of each version that a session meets, and restores it.
    archive      Packs a study's files into such a copy, and unpacks them.

settings.py needs `on_disk` before oTree is ready, so this file imports nothing.
"""
