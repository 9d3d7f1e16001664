"""The webhook, against a receiver on loopback."""

import base64
import hashlib
import hmac
import html
import json

import pytest

from interlock.server.settings import StartupError, WebhookTarget, parse_public_url
from tests.support import agents, calls
from tests.support.agents import HOSTILE, SHOWN, UNSEEN
from tests.support.server import until

KEY = b"a key of twenty-four byt"
SECRET = {"INTERLOCK_WEBHOOK_SECRET": f"whsec_{base64.b64encode(KEY).decode()}"}


def test_a_message_is_signed_links_to_the_card_and_keeps_hostile_text_plain(receiver, start_server):
    server = start_server(*receiver.flags, "--public-url", "https://guard.example", env=SECRET)
    command = f"git push --force https://me:hunter2hunter2@example.com/r # {HOSTILE}"
    wait = agents.request_approval(server, HOSTILE, command, why="&" * 9_000, wait_for_reviewer=False)
    headers, body = receiver.posts.get(timeout=60)

    signed = f"{wait.id}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.new(KEY, signed, hashlib.sha256).digest()).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"
    message, link = json.loads(body), f"https://guard.example/#/prompt?id={wait.id}"
    assert message["text"] == f"Interlock needs your approval: {link}"
    head, *rest = (block["text"] for block in message["blocks"])
    assert head["text"] == f"*Interlock needs your approval.* <{link}|Open it in the inbox>"
    assert all(part["type"] == "plain_text" and len(part["text"]) <= 3_000 for part in rest)
    text = "\n".join(part["text"] for part in rest)
    assert not (UNSEEN | set("<>")) & set(text)
    assert html.unescape(text).count(SHOWN) == 2
    assert "(8,450 more characters)" in text
    assert not any(secret in body.decode() for secret in ("hunter2", server.reviewer_token, "sign-in"))


def test_it_retries_what_may_pass_and_nothing_else(receiver, start_server):
    server = start_server(*receiver.flags)
    assert "unsigned" in server.output
    for status in (None, 429):
        receiver.statuses = [status]
        wait = agents.ask(server, "away")
        assert [receiver.next_id(), receiver.next_id()] == [wait.id] * 2

    receiver.statuses = [503, 307]
    answered = agents.ask(server, "away")
    assert receiver.next_id() == answered.id
    answered.answer("done")
    redirected = agents.ask(server, "away")
    until(lambda: server.events("webhook refused; check its URL"))
    assert receiver.next_id() == redirected.id

    # This one's retry falls due after any for those two would have.
    receiver.statuses = [500]
    last = agents.ask(server, "away")
    assert [receiver.next_id(), receiver.next_id()] == [last.id] * 2
    assert "secret-path" not in server.errors + server.output


def test_replicas_and_restarts_send_each_message_once(receiver, start_server):
    one = start_server(*receiver.flags)
    two = start_server(*receiver.flags, database=one.database)
    ids = [agents.ask(server, "away").id for server in (one, two) * 3]
    assert sorted(receiver.next_id() for _ in ids) == sorted(ids)
    delivered = "SELECT key FROM notices WHERE held_until IN (SELECT deadline FROM prompts)"
    until(lambda: len(calls.sql(one.database, delivered)) == len(ids))
    two.kill()
    one.restart()
    assert agents.ask(one, "away").id == receiver.next_id()


@pytest.mark.parametrize(
    ("url", "secret"),
    [
        ("hooks.example/x", ""),
        ("ftp://x", ""),
        ("http://x:port", ""),
        ("http://x", "whsec_!"),
        ("http://x", "whsec_"),
    ],
)
def test_a_bad_target_is_refused(url, secret):
    with pytest.raises(StartupError):
        WebhookTarget.parse(url, secret)


@pytest.mark.parametrize(
    "url", ["guard.example", "https://u:p@guard.example", "https://x/?a", "https://x/ y"]
)
def test_a_bad_public_url_is_refused(url):
    with pytest.raises(ValueError, match="write a URL"):
        parse_public_url(url)
