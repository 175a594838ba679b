import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.cameras import Camera
from tests.service.conftest import serve, served  # noqa: F401

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}
_PATIENCE = 90_000
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    """Of the module, since no other test can start an event loop while Playwright's runs."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET, timeout=_PATIENCE)


@pytest.fixture
def visit(browser, serve):  # noqa: F811
    """Opens the page. A script error, a breach of the policy or a request to elsewhere fails."""
    contexts, faults = [], []

    def visit_(served, view="", device=LAPTOP, signed_in=True):  # noqa: F811
        contexts.append(context := browser.new_context(reduced_motion="reduce", **device))
        context.set_default_timeout(_PATIENCE)
        if signed_in:
            assert context.request.post(f"{served.url}/api/login", data={"token": served.token}).ok
        page, own = context.new_page(), (f"{served.url}/", f"blob:{served.url}/", "data:")
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda it: it.url.startswith(own) or faults.append(it.url))
        page.on("console", lambda it: "Security Policy" in it.text and faults.append(it.text))
        page.goto(f"{served.url}/#{view}")
        return page

    yield visit_
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def camera():
    """It shows a red figure until it is told otherwise."""
    camera = Camera("red")
    yield camera
    camera.close()
