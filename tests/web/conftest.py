import pytest

from tests.support import calls
from tests.support.browsers import CHROMIUM, chromium
from tests.support.server import Server


@pytest.fixture(scope="module")
def quiet_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("inbox"), "--heartbeat", "0.2") as server:
        yield server


@pytest.fixture
def server(quiet_server):
    """A server that the module shares, with nothing pending."""
    yield quiet_server
    for reply in calls.watch(quiet_server):
        if not reply.HasField("prompt"):
            break
        calls.cancel(quiet_server, reply.prompt.id)


# Not for the whole session: while Playwright runs, its event loop keeps async tests from starting theirs.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed (Debian's package is `chromium`)")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A fresh profile. A script's error, an alert or a breach of the security policy fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda note: "Content Security Policy" in note.text and faults.append(note.text))
        yield page
    assert not faults
