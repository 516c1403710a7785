"""Show the researcher a study's sessions, in the admin of oTree.

    report   The Report tab, with a session's progress and its warnings.
    pages    The pages that get other content than oTree's: links, rooms, downloads, Server Check.
    rooms    Whether a room leads to a session, and the button that puts one back.
    erasure  The form that erases a person on request.

Templates in the folder otree/, or named otree_*, are in oTree's template language. The others are
Jinja templates. `otree_changes/admin.py` installs all of this.
"""
