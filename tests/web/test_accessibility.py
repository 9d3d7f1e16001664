"""An axe check of each screen, light on a desktop and dark on a phone."""

import pytest
from playwright.sync_api import expect

from tests.support import agents
from tests.support.browsers import accessibility_faults, card_of, sign_in
from tests.web import scenes


@pytest.mark.parametrize(("scheme", "width"), [("light", 1_100), ("dark", 390)])
def test_axe_finds_nothing_on_any_screen(page, start_server, tmp_path, scheme, width):
    server = start_server(policy=scenes.TEAM_POLICY)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 720})

    def check(heading):
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        expect(page.locator("[aria-disabled]")).to_have_count(0)
        assert accessibility_faults(page) == []

    page.goto(f"http://{server.http}/")
    check("Sign in to Interlock")
    sign_in(page, server)
    check("Inbox")

    waits = scenes.days_work(server, scenes.repository(tmp_path / "shop", changed_files=7))
    edit = {"file_path": "/src/shop/prices.py", "old_string": "RATE = 1\n", "new_string": "RATE = 2\n"}
    waits.append(agents.call_tool(server, "tools", "Edit", edit))
    waits += [agents.run(server, "noisy", f"git push -f origin b{number}") for number in range(7)]
    waits[3].answer("decline")
    expect(card_of(page, waits[3])).to_have_attribute("data-ended", "declined")
    check("Inbox")

    (tmp_path / "shop" / "retry.py").unlink()  # So that its snapshot has something to undo.
    page.get_by_role("link", name="History").click()
    page.get_by_text("More filters").click()
    page.locator(".entry summary").first.click()
    check("History")
    for link, heading in (
        ("Sessions", "Sessions"),
        (scenes.SESSION, "Session"),
        ("Standing", "Standing approvals"),
        ("Snapshots", "Snapshots"),
        ("rm retry.py", "Undo"),
    ):
        page.get_by_role("link", name=link).first.click()
        check(heading)

    push = agents.run(server, "scopes", "git push -f origin topic", cwd="/src/shop")
    page.goto(f"http://{server.http}/#/prompt?id={push.id}")
    page.get_by_text("Approve for longer").click()
    check("Prompt")
