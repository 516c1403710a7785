"""Serve studies through oTree. The seven apps share this code.

What a page shows and which answers it accepts is decided in `recommender_core`. This package
connects that to oTree's requests and database. Follow a participant from the link to a stored row:

1. `admission` reads the panel's ID from the link, gives the person one of the session's slots,
   starts their `Run`, and redirects them to their own address.
2. `page.StudyPage` answers every request to that address. It loads the run with `storage`, and asks
   `versions` for the `Procedure` of the study.
3. For a GET, it renders the current screen and wraps it with `responses`.
4. For a POST, it hands the form to `Procedure.submit`. If that assigns the person to a cell,
   `balancing` tells it how full the cells are.
5. `storage` writes the run and the new rows to the `tables`, from which `exports` later reads them.

The other modules support these:

    actions              The light route for what a person does while a page is open.
    plugin_calls         Plug-ins at work outside the lock.
    waiting              The page that a person sees meanwhile.
    configs, production  What settings.py needs: session configs, rooms, and a check of the secrets.
    sessions             A session's settings, and the checks when one is created.
    links                The link that a researcher hands out, and the room that it leads through.
    open_page            The time spent on the current page, and forms that are sent twice.
    page_keys            The key which shows that a visitor is the participant.
    media, middleware    What happens before oTree sees a request.
    shrunk_files         The small copies of large covers.
    admin/               The researcher's pages, such as the Report tab.
    otree_changes/       Every patch to oTree itself. They put the modules above in its way.
    bots                 The bots for `otree test`.
    templates/           The HTML, styles and scripts that all pages share.

settings.py imports `configs` and `production` before oTree is ready, so those two, and all that
they import, must not import oTree.
"""

import sys

if sys.argv[1:2] == ["timeoutsubprocess"]:
    # prodserver starts this second process to enforce page timeouts. No page has one, and it would
    # double the server's memory. It ends here, before it has spent seconds on loading the studies.
    sys.exit(0)
