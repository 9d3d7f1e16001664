"""A message about each prompt, in Slack's form, signed as Standard Webhooks describes."""

import base64
import hmac
import html
import logging
import time
from functools import partial
from http import HTTPStatus

import aiohttp
import msgspec

from interlock.app.service import Interlock
from interlock.model.prompts import Prompt
from interlock.model.visible import abridged
from interlock.present import card_text
from interlock.present.cards import Card, card, card_url
from interlock.server.notify.sending import TIMEOUT_SECONDS, RetryingSender
from interlock.server.settings import WebhookTarget

# Slack takes 50 blocks of 3,000 characters, and escaping can make a text five times as long.
_MOST_ROWS, _MOST_CHARACTERS = 20, 550
_MOST_RETRY_AFTER_DIGITS = 9

log = logging.getLogger(__name__)


class Webhook:
    def __init__(self, service: Interlock, target: WebhookTarget, inbox_url: str) -> None:
        self._service = service
        self._target = target
        self._inbox_url = inbox_url

    async def run(self) -> None:
        timeout = aiohttp.ClientTimeout(TIMEOUT_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout, trust_env=True) as client:
            await RetryingSender(self._service, self._target.url, partial(self._post, client)).run()

    async def _post(self, client: aiohttp.ClientSession, prompt: Prompt) -> int | None:
        body = msgspec.json.encode(_message(card(prompt), self._inbox_url))
        headers = {"Content-Type": "application/json", **_signature(self._target.key, prompt.id, body)}
        try:
            async with client.post(
                self._target.url, data=body, headers=headers, allow_redirects=False
            ) as reply:
                status, retry_after = reply.status, reply.headers.get("Retry-After", "")
        except (aiohttp.ClientError, TimeoutError) as error:
            # The error's text may hold the URL, which is a credential.
            log.warning(
                "webhook failed; will retry", extra={"prompt": prompt.id, "cause": type(error).__name__}
            )
            return 0
        if _is_temporary(status):
            log.warning("webhook failed; will retry", extra={"prompt": prompt.id, "status": status})
            return int(retry_after[:_MOST_RETRY_AFTER_DIGITS]) if retry_after.isdecimal() else 0
        if status >= HTTPStatus.MULTIPLE_CHOICES:
            log.error("webhook refused; check its URL", extra={"prompt": prompt.id, "status": status})
        return None


def _is_temporary(status: int) -> bool:
    is_busy = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return is_busy or status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _message(shown: Card, inbox_url: str) -> dict[str, object]:
    """An agent's text is only in `plain_text` blocks, where it can neither link, format nor mention."""
    summons, url = card_text.summons(shown), card_url(inbox_url, shown.id)
    rows = card_text.rows(shown, card_text.MOST_ITEMS_IN_BRIEF)
    blocks = [_section("mrkdwn", f"*{summons}.* <{url}|Open it in the inbox>")]
    for row in rows[:_MOST_ROWS]:
        quoted = html.escape(abridged(row.text.replace("\n", "\n│ "), _MOST_CHARACTERS), quote=False)
        blocks.append(_section("plain_text", f"{row.label}\n│ {quoted}", emoji=False))
    if len(rows) > _MOST_ROWS:
        blocks.append(_section("plain_text", f"…and {len(rows) - _MOST_ROWS} more, in the inbox"))
    return {"text": f"{summons}: {url}", "blocks": blocks, "unfurl_links": False}


def _section(kind: str, text: str, **more: object) -> dict[str, object]:
    return {"type": "section", "text": {"type": kind, "text": text, **more}}


def _signature(key: bytes, message_id: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    headers = {"webhook-id": message_id, "webhook-timestamp": now}
    if key:
        digest = hmac.digest(key, f"{message_id}.{now}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    return headers
