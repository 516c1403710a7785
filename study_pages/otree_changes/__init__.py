"""Every place where this project changes oTree itself. docs/architecture.md lists the reasons."""

from study_pages import images, media
from study_pages.otree_changes import admin, caching, database, forms, links, logins, rooms
from study_pages.otree_changes.patching import check_version, replace, require, wrap

# What StudyPage overrides or calls, though oTree does not publish it.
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
    "common2:write_page_completion_buffer",
)


def apply() -> None:
    check_version()
    for target in _PAGE_INTERNALS:
        require(target)
    for part in (database, caching, links, rooms, logins, admin, forms):
        part.apply()
    replace("common2:static_files_app.lookup_path", images.lookup_path)
    wrap("middleware:CommitTransactionMiddleware.__call__", media.with_media_first)
