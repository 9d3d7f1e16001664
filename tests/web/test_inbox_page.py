"""The inbox in a real browser, against a real server."""

import re

import trustme
from playwright.sync_api import expect

from interlock_client.v1.prompts_pb2 import PROMPT_STATE_APPROVED, PROMPT_STATE_DECLINED
from tests.support import agents, calls
from tests.support.agents import HOSTILE, SHOWN, UNSEEN
from tests.support.browsers import press, printed_link, sign_in
from tests.web.screenshots import repository


def card_of(page, wait):
    return page.locator(f"#{wait.id}")


def test_a_reviewer_signs_in_approves_answers_and_outlasts_a_restart(page, start_server):
    server = start_server(reviewer_token=None)
    link, urls = printed_link(server), []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(link)
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert "sign-in=" not in page.url

    # The open page is what makes this call wait.
    held = agents.run(server, "first", wait_for_reviewer=False)
    expect(page).to_have_title("(1) Interlock")
    press(card_of(page, held), "Approve once")
    assert held.result().allowed
    expect(card_of(page, held).get_by_role("status")).to_have_text("Approved once.")
    expect(page).to_have_title("Interlock")

    question = agents.ask(server, "first", request_id="again")
    card_of(page, question).get_by_label("Comment").fill("typed before the crash")
    server.kill()
    expect(page.locator(".status")).to_have_text("Disconnected")
    expect(card_of(page, question).get_by_role("button", name="Done")).to_be_disabled()
    server.start()
    question = agents.ask(server, "first", request_id="again")
    press(card_of(page, question), "It failed")
    result = question.result()
    assert (result.choice, result.comment) == ("failed", "typed before the crash")

    assert printed_link(server) != link
    assert all(url.startswith(f"http://{server.http}/") for url in urls)
    assert page.context.cookies() == []

    assert server.cli("token", "revoke", "reviewer").returncode == 0
    agents.ask(server, "first", prompt="For reviewers' eyes only")
    expect(page.get_by_role("heading", name="Sign in to Interlock")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("alert")).to_have_text("That link has been used or has expired.")
    expect(page.locator("article")).to_have_count(0)


def test_an_approval_card_shows_all_that_the_reviewer_needs(page, server, session_id, tmp_path):
    command = "echo '😀😀 é' && git push --force origin main"
    wait = agents.request_approval(server, session_id, command, why="rebased", cwd=str(tmp_path))
    sign_in(page, server)
    card = card_of(page, wait)
    assert card.locator(".command").text_content() == command
    assert card.locator("mark").all_text_contents() == ["git push --force"]
    for text in ("git.force-push", "never force-push", "Safer", "rebased", str(tmp_path), session_id):
        expect(card).to_contain_text(text)
    expect(card.get_by_role("timer")).to_have_text(re.compile(r"1[345]:\d\d left"))
    card.get_by_label("Comment").fill("use a new branch")
    card.get_by_label("Comment").press("Enter")
    press(card, "Decline")
    result = wait.result()
    assert (result.state, result.comment) == (PROMPT_STATE_DECLINED, "use a new branch")


def test_a_card_gains_a_reason_that_comes_late(page, server, session_id):
    card = card_of(page, agents.run(server, session_id))
    sign_in(page, server)
    card.get_by_label("Comment").fill("typed first")
    agents.request_approval(server, session_id, why="the branch was rebased")
    expect(card).to_contain_text("the branch was rebased")
    expect(card.get_by_label("Comment")).to_have_value("typed first")


def test_cards_say_how_they_ended_elsewhere(page, server, session_id):
    answered, withdrawn = agents.ask(server, session_id), agents.run(server, session_id)
    sign_in(page, server)
    buttons = card_of(page, answered).get_by_role("button")
    expect(buttons).to_have_text(["Done", "It failed", "Cancel"])
    expect(buttons).to_have_class(["primary", "secondary", "cancel"])
    answered.answer("done")
    expect(card_of(page, answered)).to_contain_text("Answered elsewhere. Chose “Done”, by (environment).")
    expect(buttons).to_have_count(0)
    calls.cancel(server, withdrawn.id)
    expect(card_of(page, withdrawn)).to_contain_text("Withdrawn.")

    late = agents.ask(server, session_id, timeout=calls.SOON)
    page.goto(f"http://{server.http}/#/prompt?id={late.id}")
    expect(card_of(page, late)).to_contain_text("Timed out.")


def test_a_card_that_moves_under_the_pointer_does_not_get_the_click(page, server, session_id):
    first, second = agents.run(server, session_id), agents.run(server, f"{session_id}-2")
    page.set_viewport_size({"width": 900, "height": 1400})
    page.clock.install()
    sign_in(page, server)
    approve = card_of(page, first).get_by_role("button", name="Approve once")
    expect(approve).to_be_enabled()
    box = approve.bounding_box()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
    first.answer("decline")
    expect(card_of(page, first)).to_contain_text("Answered elsewhere")
    page.clock.run_for(8_100)
    assert card_of(page, second).get_by_role("button", name="Approve once").bounding_box() == box

    page.mouse.click(box["x"] + 10, box["y"] + 10)
    page.mouse.down()
    page.clock.run_for(1_000)
    page.mouse.up()
    press(card_of(page, second), "Decline")
    assert second.result().state == PROMPT_STATE_DECLINED


def test_the_keyboard_answers_only_on_purpose(page, server, session_id):
    stray, meant = agents.run(server, session_id), agents.request_approval(server, f"{session_id}-2")
    page.clock.install()
    sign_in(page, server)
    expect(card_of(page, meant).get_by_role("button", name="Decline")).to_be_enabled()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
    page.keyboard.type("\na y java\n a word, a typo")
    page.clock.run_for(1_000)
    page.keyboard.type("\n ja")
    page.clock.run_for(1_000)
    page.keyboard.press("Enter")
    assert meant.result().state == PROMPT_STATE_APPROVED
    stray.answer("decline")


def test_hostile_text_stays_text_on_every_page_at_a_phones_width(page, server):
    session = f"s&id=x#?{HOSTILE}"
    command = f"git push --force # {HOSTILE}\n{'W' * 3000}{chr(10) * 50}: end"
    calls.update(server, session, active_slice=HOSTILE)
    calls.depart(server, session, chosen=HOSTILE, why=HOSTILE, cost_if_wrong=HOSTILE, revisit_when=HOSTILE)
    approval = agents.request_approval(server, session, command, why=HOSTILE, cwd=f"/{HOSTILE}")
    question = agents.ask(server, session, prompt=HOSTILE, options=[{"id": HOSTILE, "label": HOSTILE}])
    page.set_viewport_size({"width": 340, "height": 700})

    def check(heading, times):
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        text = page.locator("main").text_content()
        assert (text.count(SHOWN), UNSEEN & set(text)) == (times, set())
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    sign_in(page, server)
    expect(page.locator("article")).to_have_count(2)
    check("Inbox", 7)
    shown = card_of(page, approval).locator(".command")
    assert shown.text_content() == command.replace(HOSTILE, SHOWN)
    assert shown.evaluate("e => e.scrollHeight <= e.clientHeight && e.scrollWidth <= e.clientWidth")
    press(card_of(page, question), SHOWN)
    assert question.result().choice == HOSTILE
    approval.answer("approve", HOSTILE)
    card_of(page, approval).get_by_role("link").click()
    check(f"s&id=x#?{SHOWN}", 8)
    page.locator("main").get_by_role("link", name="History").click()
    check("History", 11)


def test_a_session_page_closes_departures_and_revokes_approvals(page, server, session_id):
    calls.update(server, session_id, phase="PHASE_REVIEWING", active_slice="login")
    calls.depart(server, session_id)
    calls.grant(server, session_id)
    sign_in(page, server, "#/sessions")
    row = page.get_by_role("link", name=session_id)
    expect(row).to_contain_text("slice login · 1 open departure · 1 unused approval")
    row.click()
    expect(page.locator(".figures")).to_contain_text("reviewing")
    for verb, done in (("Close", "Closed"), ("Revoke", "Revoked")):
        press(page, verb)
        expect(page.get_by_role("button", name=done)).to_be_disabled()
    session = calls.session(server, session_id)
    assert (len(session.open_departures), len(session.unused_approvals)) == (0, 0)


def test_history_is_filtered_paged_and_drawn(page, server, session_id):
    for number in range(51):
        calls.depart(server, session_id, chosen=f"choice {number}")
    agents.run(server, session_id).answer("decline")
    sign_in(page, server, "#/history")
    rows, totals = page.locator(".entry"), page.locator(".series b")

    page.get_by_label("Session").fill(session_id)
    press(page, "Filter")
    expect(totals).to_have_text(["51", "1"])
    expect(rows).to_have_count(50)
    press(page, "Show older")
    expect(rows).to_have_count(52)
    expect(rows.last).to_contain_text("choice 0")
    page.get_by_label("Tier").select_option("hard")
    press(page, "Filter")
    expect(rows).to_contain_text(["Declined"])
    expect(totals).to_have_text(["1"])
    page.locator("[name=to]").fill("2001-01-01")
    press(page, "Filter")
    expect(page.get_by_text("No decisions match")).to_be_visible()


def test_a_notification_comes_when_the_page_is_not_in_front(page, server, session_id):
    page.context.grant_permissions(["notifications"])
    page.add_init_script("""
        document.hasFocus = () => false;
        window.Notification = class extends Notification {
            constructor(title, options) { super(title, options); document.body.dataset.told = options.tag; }
        };""")
    sign_in(page, server)
    agents.ask(server, session_id)
    expect(page).to_have_title("(1) Interlock")
    assert page.locator("body").get_attribute("data-told") is None
    press(page, "Notifications")
    expect(page.get_by_role("button", name="Notifications", pressed=True)).to_be_visible()
    expect(page.locator("body")).to_have_attribute("data-told", agents.ask(server, session_id).id)


def test_a_webhooks_link_leads_through_sign_in_to_its_card(page, server, session_id):
    agents.ask(server, session_id)
    wait = agents.run(server, session_id)
    sign_in(page, server, f"#/prompt?id={wait.id}")
    expect(page.locator("article")).to_have_count(1)
    assert server.reviewer_token not in page.evaluate("JSON.stringify(localStorage)")
    press(card_of(page, wait), "Approve once")
    assert wait.result().allowed
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in to Interlock")).to_be_visible()


def test_a_card_says_what_would_be_lost(page, server, session_id, tmp_path):
    wait = agents.run(server, session_id, "git reset --hard", cwd=repository(tmp_path / "shop"))
    sign_in(page, server)
    expect(card_of(page, wait).locator(".stake")).to_contain_text("retry.py")


def test_with_tls_the_link_and_the_feed_use_it(browser, start_server, tmp_path):
    pem = tmp_path / "server.pem"
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    link = printed_link(start_server("--tls-cert", pem, "--tls-key", pem))
    assert link.startswith("https://")
    with browser.new_page(ignore_https_errors=True) as page:
        page.goto(link)
        expect(page.locator(".status")).to_have_text("Live")
