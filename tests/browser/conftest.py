import pytest
from playwright.sync_api import sync_playwright

from tests.support.browsing import launch
from tests.support.fixtures import project, server

__all__ = ["project", "server"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(autouse=True)
def close_the_tests_windows(request):
    """Windows that stayed open would slow down every later test of the module."""
    if "browser" not in request.fixturenames:
        yield
        return
    browser = request.getfixturevalue("browser")
    of_the_module = set(browser.contexts)
    yield
    for context in set(browser.contexts) - of_the_module:
        context.close()
