"""Pages in a real Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    """Gives a function that opens a file. No page may ask for anything else, or report an error."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("`chromium` is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)

        @contextmanager
        def opened(path, width=1200, **keys):
            viewport, troubles = {"width": width, "height": 900}, []
            page = browser.new_page(viewport=viewport, offline=True, **keys)
            page.on("request", lambda r: r.url == path.as_uri() or troubles.append(r.url))
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: troubles.append(str(what)))
            page.goto(path.as_uri())
            yield page
            page.close()
            assert not troubles

        yield opened
        browser.close()
