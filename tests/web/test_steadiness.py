"""No button that answers moves unless the user asks for it, in Chromium and in Firefox."""

import time

import pytest

from interlock_client.v1.prompts_pb2 import PROMPT_STATE_DECLINED
from tests.support import agents, calls
from tests.support.browsers import CHROMIUM, chromium
from tests.support.server import until
from tests.web.firefox import FIREFOX, firefox_page

PHONE, DESKTOP = {"width": 390, "height": 720}, {"width": 1280, "height": 900}
DROP_TABLE = "psql -c 'DROP TABLE users'"
BUTTON_PLACES = """Object.fromEntries([...document.querySelectorAll(".choices button")].map((button) => {
    const { x, y } = button.getBoundingClientRect();
    return [`${button.closest("article").id} ${button.textContent}`, [x, y]];
}))"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    if request.param == "firefox":
        if not FIREFOX:
            pytest.skip("Firefox is not installed (Debian's package is `firefox-esr`)")
        with firefox_page(tmp_path_factory.mktemp("firefox")) as page:
            yield page
    else:
        if not CHROMIUM:
            pytest.skip("Chromium is not installed (Debian's package is `chromium`)")
        with chromium() as browser:
            yield browser.new_page()


def open_inbox(tab, server, viewport, cards):
    tab.set_viewport_size(viewport)
    tab.goto("about:blank")
    tab.goto(server.cli("inbox").stdout.strip())
    until(lambda: tab.evaluate("document.querySelectorAll('article').length") == cards)


def aim_at_approve(tab, wait):
    """Scroll the button into view, wait until it is live, and return its middle."""
    button = f"document.querySelector('#{wait.id} button.primary')"
    tab.evaluate(f"{button}.scrollIntoView({{ block: 'center' }})")
    until(lambda: tab.evaluate(f"!{button}.disabled && {button}.ariaDisabled === null"))
    box = tab.evaluate(f"{button}.getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def wait_for_text(tab, wait, text):
    until(lambda: text in tab.evaluate(f"document.querySelector('#{wait.id}')?.innerText ?? ''"), text)


def test_a_second_tap_on_the_same_spot_does_nothing(tab, server, session_id):
    commands = [calls.FORCE_PUSH, calls.FORCE_PUSH, DROP_TABLE, DROP_TABLE]
    first, middle, *later = (agents.run(server, f"{session_id}-{n}", c) for n, c in enumerate(commands))
    open_inbox(tab, server, PHONE, cards=4)
    spot = aim_at_approve(tab, middle)
    places = tab.evaluate(BUTTON_PLACES)

    tab.mouse.click(*spot)
    assert middle.result().allowed
    time.sleep(3)
    tab.mouse.click(*spot)

    assert tab.evaluate(BUTTON_PLACES) == places
    assert [wait.answer("decline").state for wait in (first, *later)] == [PROMPT_STATE_DECLINED] * 3


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_nothing_that_happens_elsewhere_moves_a_button(tab, server, session_id, viewport):
    answered, amended, abandoned = (agents.run(server, f"{session_id}-{n}") for n in range(3))
    question = agents.ask(server, session_id, options=[{"id": "long", "label": "a long label " * 15}])
    last = agents.run(server, session_id, DROP_TABLE)
    open_inbox(tab, server, viewport, cards=5)
    aim_at_approve(tab, last)
    places = tab.evaluate(BUTTON_PLACES)

    answered.answer("decline")
    question.answer("long")
    with_reason = agents.request_approval(server, f"{session_id}-1", why="a late and long reason " * 20)
    abandoned.give_up()
    arrivals = [agents.run(server, f"{session_id}-0", f"git push -f origin b{n}") for n in range(12)]

    wait_for_text(tab, answered, "Answered elsewhere")
    wait_for_text(tab, question, "Chose")
    wait_for_text(tab, amended, "This request has changed.")
    wait_for_text(tab, abandoned, "The agent is not waiting now.")
    wait_for_text(tab, arrivals[4], "b4")
    assert with_reason.id == amended.id
    assert places.items() <= tab.evaluate(BUTTON_PLACES).items()
