"""Patch oTree. Every change that this project makes to oTree itself is applied from here.

    patching      The helpers that make a change, and stop the server if its target is gone.
    entry_links   Send the links that give out slots to `admission`.
    new_sessions  Create a session from the study on disk, and only in that study's room.
    database      Choose the database, index it, and keep transactions apart.
    admin         Install the admin's pages for studies, and remove controls that would do harm.
    logins        Make Logout end a login for good.

docs/architecture.md lists the reason for each change.
"""

from study_pages import actions, media, middleware, waiting
from study_pages.otree_changes import admin, database, entry_links, logins, new_sessions
from study_pages.otree_changes.patching import check_version, require, wrap

_LOCKING_MIDDLEWARE = "middleware:CommitTransactionMiddleware.__call__"

# StudyPage overrides or calls these, although oTree does not publish them.
_PAGE_INTERNALS = (
    "views.abstract:Page.dispatch",
    "views.abstract:Page.inner_dispatch",
    "views.abstract:Page.set_attributes",
    "views.abstract:Page._redirect_to_page_the_user_should_be_on",
    "views.abstract:Page._update_monitor_table",
    "views.abstract:Page._check_submission_must_fail",
    "views.abstract:Page._record_page_completion_time",
    "views.abstract:Page.browser_bot_stuff",
    "bots.browser:pop_enqueued_post_data",
    "models:Participant._index_in_pages",
    "models:Participant._current_app_name",
    "models:Participant._current_page_name",
    "models:Participant._is_bot",
    "models:Participant._last_request_timestamp",
    "models:Participant._round_number",
    "models:Participant._session_code",
    "models:Participant._url_i_should_be_on",
    "models:Session._vars",
    "middleware:lock2",
    "common2:write_page_completion_buffer",
)


def apply() -> None:
    """Make all the changes. Call it once, before oTree builds its tables and routes."""
    check_version()
    for target in _PAGE_INTERNALS:
        require(target)
    for part in (database, entry_links, new_sessions, logins, admin):
        part.apply()
    # A request meets these wrappers in the reverse order.
    wrap(_LOCKING_MIDDLEWARE, actions.with_actions_first)
    wrap(_LOCKING_MIDDLEWARE, waiting.with_waiting_outside)
    wrap(_LOCKING_MIDDLEWARE, middleware.with_body_read_first)
    wrap(_LOCKING_MIDDLEWARE, middleware.with_caching_forbidden)
    wrap(_LOCKING_MIDDLEWARE, media.with_media_first)
    wrap("common2:static_files_app.lookup_path", media.with_images_by_name)
