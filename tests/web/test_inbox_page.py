"""The inbox in a real browser, against a real server."""

import re
import signal

import trustme
from playwright.sync_api import expect

from interlock_client.v1.prompts_pb2 import PROMPT_STATE_APPROVED, PROMPT_STATE_DECLINED
from tests.support import agents, calls
from tests.support.agents import HOSTILE, SHOWN, UNSEEN
from tests.support.browsers import card_of, press, printed_link, sign_in
from tests.support.server import until
from tests.web.scenes import TEAM_POLICY, crowd, repository
from tests.web.test_inbox_access import send


def stop_the_clock(page):
    """It first jumps ahead, though not so far that the page would take the server for frozen."""
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1.5)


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
    assert card.locator(".command mark").all_text_contents() == ["git push --force"]
    for text in ("git.force-push", "never force-push", "Safer", "rebased", str(tmp_path), session_id):
        expect(card).to_contain_text(text)
    expect(card.get_by_role("timer")).to_have_text(re.compile(r"1[345]:\d\d left"))
    card.get_by_label("Comment").fill("use a new branch")
    card.get_by_label("Comment").press("Enter")
    press(card, "Decline")
    result = wait.result()
    assert (result.state, result.comment) == (PROMPT_STATE_DECLINED, "use a new branch")


def test_a_card_gains_a_late_reason_and_its_comment_outlasts_a_reload(page, server, session_id):
    card = card_of(page, agents.run(server, session_id))
    sign_in(page, server)
    card.get_by_label("Comment").fill("typed first")
    waits = [agents.request_approval(server, session_id, why="the branch was rebased")]
    expect(card).to_contain_text("the branch was rebased")
    expect(card.get_by_role("button", name="Approve once")).to_be_enabled()
    page.reload()
    expect(card_of(page, waits[0])).to_be_visible()
    expect(card.get_by_label("Comment")).to_have_value("typed first")


def test_cards_say_how_they_ended_elsewhere(page, server, session_id):
    answered, withdrawn = agents.ask(server, session_id), agents.run(server, session_id)
    sign_in(page, server)
    buttons = card_of(page, answered).locator("footer").get_by_role("button")
    expect(buttons).to_have_text(["1Done", "2It failed", "3Cancel"])
    expect(buttons).to_have_class(["primary", "secondary", "cancel"])
    answered.answer("done")
    expect(card_of(page, answered)).to_contain_text("Chose “Done”. Answered elsewhere, by (environment).")
    expect(buttons).to_have_count(0)
    calls.cancel(server, withdrawn.id)
    expect(card_of(page, withdrawn)).to_contain_text("Withdrawn by the agent.")

    late = agents.ask(server, session_id, timeout=calls.SOON)
    page.goto(f"http://{server.http}/#/prompt?id={late.id}")
    expect(card_of(page, late)).to_contain_text("Timed out with no answer.")


def test_a_card_that_the_user_brings_under_the_pointer_waits_a_moment(page, server, session_id):
    first, second = agents.run(server, session_id), agents.run(server, f"{session_id}-2")
    page.set_viewport_size({"width": 900, "height": 1400})
    page.clock.install()
    sign_in(page, server)
    approve = card_of(page, first).get_by_role("button", name="Approve once")
    expect(approve).to_be_enabled()
    box = approve.bounding_box()
    stop_the_clock(page)
    first.answer("decline")
    until(lambda: page.clock.run_for(500) or card_of(page, first).get_attribute("data-ended"))
    press(page, "Clear answered")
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
    stop_the_clock(page)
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

    def check(heading):
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        text = page.locator("main").text_content()
        assert text.count(SHOWN) == text.count("onerror") > 5
        assert not UNSEEN & set(text)
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    sign_in(page, server)
    expect(page.locator("article")).to_have_count(2)
    check("Inbox")
    shown = card_of(page, approval).locator(".command")
    assert shown.text_content() == command.replace(HOSTILE, SHOWN)
    assert shown.evaluate("e => e.scrollHeight <= e.clientHeight && e.scrollWidth <= e.clientWidth")
    press(card_of(page, question), SHOWN)
    assert question.result().choice == HOSTILE
    approval.answer("approve", HOSTILE)
    card_of(page, approval).get_by_role("link").click()
    check("Session")
    page.locator("main").get_by_role("link", name="Its history").click()
    check("History")


def test_ordinary_writing_reads_normally_and_arguments_keep_their_order(page, server, session_id):
    hello, world, why = "שלום", "עולם", "\u26a0\ufe0f\t\u0645\u06cc\u200c\u0631\u0648\u0645"
    command = f'git push -f {hello} {world} && git commit -m "{hello} {world}"'
    card = card_of(page, agents.request_approval(server, session_id, command, why=why))
    sign_in(page, server)
    assert card.locator("dd .prose").text_content() == why
    lefts = card.locator(".command").evaluate("""(block) => [...block.querySelectorAll("bdi")].map((word) =>
        [...word.textContent].map((_, place) => {
            const range = new Range();
            range.setStart(word.firstChild, place);
            range.setEnd(word.firstChild, place + 1);
            return range.getBoundingClientRect().left;
        }))""")
    assert [len(letters) for letters in lefts] == [4, 4, 9]
    assert all(letters == sorted(letters, reverse=True) for letters in lefts)
    assert lefts[0][0] < lefts[1][0] < lefts[2][0]


def test_a_crowd_is_folded_and_grouped_and_a_noisy_session_hides_nobody(page, server, session_id):
    noisy = [agents.run(server, session_id, f"git push -f origin b{n}", cwd="/src/noisy") for n in range(60)]
    waits = crowd(server)
    page.set_viewport_size({"width": 390, "height": 720})
    sign_in(page, server)
    expect(page.locator(".group")).to_have_text(["/src/noisy", "/src/shop", "/src/billing", "/src/infra"])
    expect(card_of(page, waits[-1]).locator(".origin")).to_contain_text("in infra for (anonymous)")
    assert page.evaluate("document.documentElement.scrollHeight") < 5 * 720

    expect(card_of(page, noisy[5])).to_have_count(0)
    page.get_by_role("button", name="55 more prompts").click()
    press(card_of(page, noisy[5]), "Approval needed")
    press(card_of(page, noisy[5]), "Approve once")
    assert noisy[5].result().allowed

    page.get_by_label("Show prompts from").select_option(label="/src/infra (10)")
    expect(page.locator("article")).to_have_count(10)


def test_after_a_keyboard_answer_j_goes_on_to_the_next_card(page, server, session_id):
    waits = [agents.ask(server, f"{session_id}-{number}") for number in range(3)]
    sign_in(page, server)
    expect(page.locator("article")).to_have_count(3)
    page.keyboard.type("jj2")
    expect(page.locator("button:focus")).to_be_enabled()
    page.keyboard.press("Enter")
    assert waits[1].result().choice == "failed"
    expect(card_of(page, waits[1])).to_contain_text("Chose")
    page.keyboard.press("j")
    expect(card_of(page, waits[2])).to_be_focused()


def test_a_standing_approval_is_chosen_seen_and_revoked(page, server, session_id):
    push, where = "git push --force-with-lease origin retries", {"cwd": f"/src/{session_id}"}
    wait = agents.run(server, session_id, push, **where)
    sign_in(page, server)
    card = card_of(page, wait)
    card.get_by_text("Approve for longer").click()
    expect(card.get_by_role("radio", checked=True)).to_have_accessible_name(re.compile("^Approve once"))
    card.get_by_role("radio", name=re.compile("this session.*retries")).check()
    card.get_by_text("Approve for longer").click()
    expect(card.get_by_role("button", name="Approve once")).to_be_visible()
    card.get_by_text("Approve for longer").click()
    card.get_by_role("radio", name="Approve for this session").check()
    press(card, "Approve for this session")
    assert wait.result().allowed
    expect(card.get_by_role("status")).to_have_text("Approved for this session.")

    page.get_by_role("link", name="Standing").click()
    item = page.locator(".item", has_text=session_id)
    expect(item).to_contain_text("1 time")
    assert calls.decide(server, session_id, push, **where).allowed
    expect(item).to_contain_text("2 times")
    press(item, "Revoke")
    expect(item).to_contain_text("Revoked")
    assert not calls.decide(server, session_id, push, **where).allowed


def test_a_second_link_ends_the_browsers_first_key(page, server):
    keys = []
    for _ in range(2):
        page.goto("about:blank")
        page.goto(server.cli("inbox").stdout.strip())
        expect(page.locator(".status")).to_have_text("Live")
        keys.append(page.evaluate("Object.values(localStorage)[0]"))
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in to Interlock")).to_be_visible()
    assert [send(server, "/api/history", key=key).status for key in set(keys)] == [401, 401]


def test_the_page_says_only_what_is_so(page, server, session_id):
    wait = agents.run(server, session_id, description="tidy the history")
    card = card_of(page, wait)
    sign_in(page, server)
    expect(card).to_contain_text("tidy the history")
    expect(card.locator("p.note")).to_contain_text("The agent is waiting.")
    page.route("**/api/answer", lambda route: route.abort(), times=1)
    press(card, "Approve once")
    expect(card.locator("p.note")).to_contain_text("Your answer may not have reached it.")

    server.process.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator(".status")).to_have_text("Disconnected", timeout=15_000)
    finally:
        server.process.send_signal(signal.SIGCONT)
    wait.give_up()
    expect(card.locator("p.note")).to_contain_text("The agent is not waiting now.")
    press(card, "Approve once")
    expect(card.get_by_role("status")).to_contain_text("Approved once. The agent had stopped waiting.")
    expect(card.locator("p.note")).to_be_hidden()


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


def test_a_card_says_what_would_be_lost_and_a_snapshot_brings_it_back(page, server, session_id, tmp_path):
    shop = repository(tmp_path / "shop", changed_files=8)
    (shop / "clean.sh").write_text("echo cleaning\ngit reset --hard\n")
    wait = agents.run(server, session_id, "sh clean.sh", cwd=str(shop), agent="claude")
    card = card_of(page, wait)
    sign_in(page, server)
    expect(card.locator(".origin")).to_contain_text("claude in shop on main")
    expect(card.locator(".script")).to_contain_text(re.compile(r"clean\.sh, line 2.*git reset --hard"))
    expect(card.locator(".stake li:visible")).to_have_count(5)
    card.get_by_text("and 3 more").click()
    expect(card.locator(".stake li:visible")).to_have_count(8)
    press(card, "Approve once")
    assert wait.result().allowed

    saved = (shop / "retry.py").read_text()
    (shop / "retry.py").write_text("lost")
    page.get_by_role("link", name="Snapshots").click()
    page.get_by_role("link", name="sh clean.sh").click()
    expect(page.locator(".stake")).to_contain_text("retry.py")
    press(page, "Undo")
    expect(page.locator("main").get_by_role("status")).to_contain_text("Restored")
    assert (shop / "retry.py").read_text() == saved


def test_a_card_shows_a_tools_arguments_and_the_layer_and_watch_mode_is_announced(page, start_server):
    server = start_server(policy=TEAM_POLICY)
    edit = {"file_path": "/src/shop/prices.py", "old_string": "RATE = 1\n", "new_string": "RATE = 2\n"}
    edited = agents.call_tool(server, "tools", "Edit", edit, cwd="/src/shop")
    refund = agents.call_tool(server, "tools", "refund", {"amount": 5_000, "note": "two\nlines"})
    sign_in(page, server)
    expect(card_of(page, edited).locator(".diff .removed").last).to_have_text("-RATE = 1")
    expect(card_of(page, edited).locator(".diff .added").last).to_have_text("+RATE = 2")
    expect(card_of(page, edited)).to_contain_text(re.compile(r"Tier set by .*interlock\.toml"))
    assert sorted(card_of(page, refund).locator(".tool dd").all_text_contents()) == [
        "5000",
        "refund",
        "two\nlines",
    ]
    expect(page.locator(".watch-notice")).to_contain_text("Watch mode is on for git.no-verify.")


def test_with_tls_the_link_and_the_feed_use_it(browser, start_server, tmp_path):
    pem = tmp_path / "server.pem"
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    link = printed_link(start_server("--tls-cert", pem, "--tls-key", pem))
    assert link.startswith("https://")
    with browser.new_page(ignore_https_errors=True) as page:
        page.goto(link)
        expect(page.locator(".status")).to_have_text("Live")
