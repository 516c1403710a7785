import pytest
from playwright.sync_api import sync_playwright

from tests.support.browsing import launch
from tests.support.fixtures import project, server

__all__ = ["project", "server"]


@pytest.fixture(scope="package")
def browser():
    """Start one browser for all modules here. Each user gets a context of their own in it.

    It must not last for the whole session, as Playwright's event loop would block any other.
    """
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(autouse=True)
def close_the_tests_windows(request):
    """Windows that stayed open would slow down every later test."""
    if "browser" not in request.fixturenames:
        yield
        return
    browser = request.getfixturevalue("browser")
    of_the_module = set(browser.contexts)
    yield
    for context in set(browser.contexts) - of_the_module:
        context.close()
