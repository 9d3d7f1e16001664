"""Sign-on in a real browser, against npm's `oidc-provider` on loopback."""

import json
import socket
import subprocess
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from interlock.app.credentials import Role
from interlock.model.errors import InterlockError
from interlock.web.inbox.sign_on import Admission
from tests.support import agents, calls
from tests.support.browsers import card_of, npm_package, press
from tests.support.server import Server
from tests.web.test_inbox_access import send

ACCOUNTS = {
    "first": {"email": "first@example.com", "email_verified": True, "groups": ["sre"]},
    "second": {"email": "second@example.com", "email_verified": True, "groups": ["sre"]},
    "auditor": {"email": "auditor@example.com", "email_verified": True, "groups": ["audit"]},
    "outsider": {"email": "outsider@example.com", "email_verified": True, "groups": ["sales"]},
}
POLICY = """
[gates."git.force-push"]
approvers = ["sre"]
approvals = 2
"""


@pytest.fixture(scope="module")
def team_server(tmp_path_factory):
    npm_package("oidc-provider")
    with socket.create_server(("127.0.0.1", 0)) as free:
        http = f"127.0.0.1:{free.getsockname()[1]}"
    command = ["node", Path(__file__).with_name("provider.mjs"), f"http://{http}/", json.dumps(ACCOUNTS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as provider:
        try:
            issuer = next(line.split()[1] for line in provider.stdout if line.startswith("issuer "))
            flags = ["--http", http, "--oidc-issuer", issuer, "--oidc-client-id", "interlock"]
            flags += ["--oidc-reviewers", "sre", "--oidc-auditors", "audit"]
            secret = {"INTERLOCK_OIDC_CLIENT_SECRET": "secret-for-tests"}
            with Server(tmp_path_factory.mktemp("team"), *flags, policy=POLICY, env=secret) as server:
                yield server
        finally:
            provider.kill()


def sign_on(page, server, account, route=""):
    page.context.clear_cookies()
    page.goto(f"http://{server.http}/{route}")
    press(page, "Continue with single sign-on")
    page.locator("[name=login]").fill(account)
    page.locator("[name=password]").fill("any")
    press(page, "Sign-in")
    press(page, "Continue")


def test_two_people_sign_on_and_the_log_names_them(page, team_server, session_id):
    wait = agents.run(team_server, session_id)
    card = card_of(page, wait)
    sign_on(page, team_server, "first", f"#/prompt?id={wait.id}")
    expect(card).to_contain_text("Needs 2 approvals from sre; none so far.")
    assert page.url == f"http://{team_server.http}/#/prompt?id={wait.id}"
    press(card, "Approve once")
    expect(card).to_contain_text("approved so far by first@example.com")
    expect(card.get_by_role("button", name="Approve once")).to_be_disabled()
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in to Interlock")).to_be_visible()

    sign_on(page, team_server, "second")
    press(card, "Approve once")
    assert wait.result().allowed
    actors = " ".join(entry.actor for entry in calls.decisions(team_server, session_id))
    assert "first@example.com" in actors
    assert "second@example.com" in actors


def test_an_auditor_sees_but_has_no_buttons(page, team_server, session_id):
    wait = agents.run(team_server, session_id)
    calls.depart(team_server, session_id)
    sign_on(page, team_server, "auditor", f"#/session?id={session_id}")
    expect(card_of(page, wait)).to_contain_text(calls.FORCE_PUSH)
    expect(page.locator(".item")).to_contain_text("skip the flaky test")
    expect(page.locator(".viewer")).to_have_text("auditor@example.com (auditor)")
    expect(page.locator(".choices button, .comment")).to_have_count(0)
    key = page.evaluate("Object.values(localStorage)[0]")
    assert send(team_server, "/api/answer", {"id": wait.id, "choice": "decline"}, key).status == 403


def test_someone_in_no_listed_group_stays_out(page, team_server):
    sign_on(page, team_server, "outsider")
    expect(page.get_by_role("alert")).to_contain_text("is in no group that may use this inbox")
    assert page.evaluate("localStorage.length") == 0


def test_a_code_is_good_only_with_the_secret_that_began_its_sign_on(page, team_server):
    proofs = []

    def keep_back(route):
        proofs.append(route.request.post_data_json)
        route.abort()

    page.route("**/api/sign-in", keep_back)
    sign_on(page, team_server, "first")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    other = send(team_server, "/api/sign-on", {}).data
    asked = parse_qs(urlsplit(other["url"]).query)
    assert (asked["code_challenge_method"], len(asked["nonce"])) == (["S256"], 1)

    for change in ({"state": asked["state"][0]}, {"state": asked["state"][0], "secret": other["secret"]}):
        assert send(team_server, "/api/sign-in", proofs[0] | change).status == 401
    assert [send(team_server, "/api/sign-in", proofs[0]).status for _ in range(2)] == [200, 401]


@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({"groups": ["sre"]}, Role.REVIEWER),
        ({"groups": "audit", "email": "a@example.com"}, Role.AUDITOR),
        ({"email": "Lead@example.com", "email_verified": True}, Role.REVIEWER),
        ({"email": "lead@example.com"}, None),
        ({"preferred_username": "lead@example.com", "email_verified": True}, None),
        ({"groups": ["sre"], "email": "a@example.com", "email_verified": "false"}, None),
        ({"groups": "not-sre"}, None),
        ({"groups": {"sre": True}}, None),
        ({}, None),
    ],
)
def test_only_a_listed_group_or_a_verified_address_gets_in(claims, role):
    admission = Admission(["sre", "lead@example.com"], ["audit"], "groups")
    if role:
        assert admission.person({"sub": "1", **claims}).role is role
    else:
        with pytest.raises(InterlockError):
            admission.person({"sub": "1", **claims})


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--oidc-issuer", "https://127.0.0.1:1"], "say who may sign on"),
        (["--oidc-issuer", "http://id.example", "--oidc-reviewers", "sre"], "https://"),
    ],
)
def test_an_unsafe_set_up_stops_the_start(tmp_path, flags, advice):
    server = Server(tmp_path, "--oidc-client-id", "interlock", *flags).launch()
    assert server.process.wait(60) != 0
    assert advice in server.errors
