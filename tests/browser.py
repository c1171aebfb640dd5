"""Real Chromium, for tests of the pages that m4forge makes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import ConsoleMessage, Page, Route, sync_playwright

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


@dataclass
class Tab:
    page: Page
    requests: list[str] = field(default_factory=list)
    """Every URL that the page asked for, but for `data:` ones."""
    errors: list[str] = field(default_factory=list)
    """Uncaught exceptions and console errors, which include breaches of the page's policy."""


@contextmanager
def chromium_tab(**context_options: object) -> Iterator[Tab]:
    """A tab that reaches only files and loopback. Skips the test if there is no Chromium.

    Takes Playwright's context options, such as `viewport`. Don't hold it for a whole test run:
    Playwright keeps an event loop running in this thread, which upsets code that starts its own.
    """
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        pytest.skip(f"needs a browser on PATH: one of {', '.join(_PROGRAMS)}")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as browser,
    ):
        tab = Tab(browser.new_page(**context_options))

        def keep_local(route: Route) -> None:
            tab.requests.append(route.request.url)
            url = urlsplit(route.request.url)
            if url.scheme == "file" or url.hostname in _LOOPBACK:
                route.continue_()
            else:
                route.abort()

        def note_error(message: ConsoleMessage) -> None:
            if message.type == "error":
                tab.errors.append(message.text)

        tab.page.context.route("**/*", keep_local)
        tab.page.on("console", note_error)
        tab.page.on("pageerror", lambda error: tab.errors.append(str(error)))
        yield tab
