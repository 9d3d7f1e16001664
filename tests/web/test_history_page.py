"""History and sessions in a real browser."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from interlock.model.decisions import DecisionKind
from interlock.model.gates import Tier
from tests.support import agents, calls
from tests.support.browsers import card_of, press, sign_in
from tests.support.server import Server

MIDNIGHT = datetime(2026, 3, 10, tzinfo=UTC).timestamp()
FOUR_GATES = "git push --force --no-verify origin main && git push origin :old && psql -c 'DROP TABLE users'"


@pytest.fixture(scope="module")
def long_history(new_database, tmp_path_factory):
    """On each engine: 60 declines of three gates each in `shop`, then three departures in `blog`."""
    gates = ["git.force-push", "git.no-verify", "db.drop"]
    decline = {"kind": DecisionKind.DECLINE, "tier": Tier.HARD, "project": "/src/shop", "agent": "claude"}
    batches = [
        (
            MIDNIGHT - 7_200 + n,
            [agents.entry(gate=g, chosen=f"push {n}", subject_id=f"p-{n:04}", **decline) for g in gates],
        )
        for n in range(60)
    ]
    for hours, chosen in ((1, "skip the Über test"), (2, "skip 100% of it"), (20, "skip the last")):
        batches.append((MIDNIGHT + 3_600 * hours, [agents.entry(chosen=chosen, project="/src/blog")]))
    database = agents.backdate(new_database(), batches)
    with Server(tmp_path_factory.mktemp("history"), database=database) as server:
        yield server


def test_the_filters_agree_with_the_chart(page, long_history):
    sign_in(page, long_history, "#/history")
    for query, count in (
        ("project=blog", 3),
        ("project=/src/blog&search=ÜBER", 1),
        ("search=0%25", 1),
        ("search=p-001", 10),
        ("search=push+5&gate=db.drop", 11),
        ("kind=departure", 3),
        ("tier=soft&to=2026-03-10", 3),
    ):
        page.goto(f"http://{long_history.http}/#/history?{query}")
        expect(page.locator(".chart h2")).to_have_text(re.compile(rf"^{count} decisions?$"))
        expect(page.locator(".entry")).to_have_count(count)
    page.get_by_label("Search").fill("nowhere")
    page.get_by_label("Search").press("Enter")
    expect(page.get_by_text("No decisions match")).to_be_visible()
    expect(page.get_by_label("Search")).to_be_focused()


def test_paging_splits_no_decision_and_back_keeps_the_place(page, long_history):
    sign_in(page, long_history, "#/history?project=shop")
    rows = page.locator(".entry")
    expect(rows).to_have_count(17)
    for count in (34, 51, 60):
        shown = rows.count()
        press(page, "Show older")
        expect(rows).to_have_count(count)
        expect(rows.nth(shown).locator("summary")).to_be_focused()
    expect(page.locator(".chart h2")).to_have_text("60 decisions")
    expect(rows.filter(has_text="git.force-push, git.no-verify, db.drop")).to_have_count(60)

    rows.nth(55).locator("summary").click()
    link = rows.nth(55).get_by_role("link")
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect(rows).to_have_count(0)
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.evaluate("scrollY") == place


def test_days_are_the_browsers_and_one_days_bars_differ(browser, long_history):
    with browser.new_page(timezone_id="Asia/Kolkata") as page:
        sign_in(page, long_history, "#/history?from=2026-03-10&to=2026-03-10")
        expect(page.locator(".chart h2")).to_have_text("62 decisions")
        expect(page.locator(".entry time").first).to_contain_text("07:30")
        longest, shortest = (bar.bounding_box()["width"] for bar in page.locator(".bars i").all())
        assert longest == pytest.approx(30 * shortest, rel=0.05)


def test_a_bad_filter_keeps_the_form(page, server):
    sign_in(page, server)
    for name, value in (("from", "2026-02-30"), ("tier", "firm"), ("to", "soon"), ("kind", "x")):
        page.goto(f"http://{server.http}/#/history?search=kept&{name}={value}")
        expect(page.locator(".empty:visible")).to_contain_text(f"`{name}`")
        expect(page.get_by_label("Search")).to_have_value("kept")
    press(page, "Filter")
    expect(page.get_by_text("No decisions match")).to_be_visible()


def test_history_follows_what_happens_and_says_what_came_of_it(page, server, session_id):
    sign_in(page, server, f"#/history?search={session_id}")
    rows, where = page.locator(".entry summary"), {"cwd": "/src/shop", "agent": "codex"}
    script = "echo step\n" * 100 + FOUR_GATES + "\necho step" * 49
    calls.grant(server, session_id, script, **where)
    expect(rows).to_contain_text([re.compile(r"Approved.*\(\+149 lines\).*codex in shop.*not used yet")])
    assert rows.bounding_box()["height"] < 150
    expect(rows.locator("mark").first).to_contain_text("git push --force")

    assert calls.decide(server, session_id, script, **where).allowed
    agents.ask(server, session_id).answer("failed")
    calls.cancel(server, agents.run(server, session_id).id)
    expect(rows).to_contain_text(["Withdrawn", re.compile("Did you sign in.*chose “It failed”"), "· used"])
    expect(page.locator(".chart h2")).to_have_text("3 decisions")
    rows.last.click()
    assert page.locator(".entry .command").last.text_content() == script


def test_sessions_are_found_by_project_and_a_sessions_page_stays_current(page, server, session_id):
    wait = agents.request_approval(server, session_id, cwd=f"/src/{session_id[-6:]}-app", agent="gemini")
    sign_in(page, server, f"#/sessions?search={session_id[-6:]}-APP")
    row = page.locator(".row")
    expect(row).to_contain_text(["1 waiting" + f"gemini in {session_id[-6:]}-app"])
    row.click()
    press(card_of(page, wait), "Approve once")
    expect(page.locator(".item")).to_contain_text("Unused approval")
    assert not re.search("Jev|Last push|none|never", page.locator(".figures").text_content())

    calls.update(server, session_id, phase="PHASE_REVIEWING")
    calls.depart(server, session_id)
    expect(page.locator(".figures")).to_contain_text("reviewing")
    for verb, done in (("Close", "Closed"), ("Revoke", "Revoked")):
        press(page, verb)
        expect(page.locator(".ending", has_text=done)).to_be_visible()
    session = calls.session(server, session_id)
    assert (len(session.open_departures), len(session.unused_approvals)) == (0, 0)
