"""A message about each prompt, in Slack's form, signed as Standard Webhooks describes."""

import asyncio
import base64
import hmac
import html
import time

import aiohttp
import msgspec
import structlog

from interlock.app.service import Interlock
from interlock.model import fields
from interlock.model.errors import InterlockError
from interlock.model.prompts import ApprovalQuestion, Prompt
from interlock.model.visible import abridged
from interlock.server.notify.attend import attend
from interlock.server.notify.wording import card_url, wording
from interlock.server.settings import WebhookTarget
from interlock.store import notices
from interlock.store.store import Store

_PATIENCE = 10
_LONGEST_PAUSE = 300
_AT_ONCE = 4
# Slack takes 50 blocks of 3,000 characters, and escaping can make a text five times as long.
_MOST_FIELDS, _MOST_CHARACTERS = 20, 550

log = structlog.get_logger()


class Webhook:
    """Tries until the receiver takes the message or the prompt ends. Only a crash can send one twice."""

    def __init__(self, service: Interlock, store: Store, target: WebhookTarget, inbox_url: str) -> None:
        self._service = service
        self._store = store
        self._target = target
        self._inbox_url = inbox_url
        self._senders = asyncio.Semaphore(_AT_ONCE)

    async def run(self) -> None:
        timeout = aiohttp.ClientTimeout(_PATIENCE)
        async with aiohttp.ClientSession(timeout=timeout, trust_env=True) as client:
            await attend(self._service, lambda prompt: self._deliver(client, prompt))

    async def _deliver(self, client: aiohttp.ClientSession, prompt: Prompt) -> None:
        pause, next_try = 1, 0.0
        while next_try < prompt.deadline:
            await asyncio.sleep(next_try - time.time())
            try:
                async with self._senders:
                    next_try = await self._try(client, prompt, pause)
            except InterlockError:
                next_try = time.time() + pause
            pause = min(2 * pause, _LONGEST_PAUSE)

    async def _try(self, client: aiohttp.ClientSession, prompt: Prompt, pause: float) -> float:
        """Send the message unless another replica is at it, and return when to look again."""
        key = fields.digest(self._target.url, prompt.id)
        if held_until := await self._store.write(notices.claim, key, _PATIENCE + 5):
            return held_until
        wait = await self._post(client, prompt)
        next_try = prompt.deadline if wait is None else time.time() + max(pause, wait)
        await self._store.write(notices.hold, key, next_try)
        return next_try

    async def _post(self, client: aiohttp.ClientSession, prompt: Prompt) -> int | None:
        """The least wait before another try, or None if there should be none."""
        body = msgspec.json.encode(message(prompt, self._inbox_url))
        headers = {"Content-Type": "application/json", **_signature(self._target.key, prompt.id, body)}
        try:
            async with client.post(
                self._target.url, data=body, headers=headers, allow_redirects=False
            ) as reply:
                status, retry_after = reply.status, reply.headers.get("Retry-After", "")
        except (aiohttp.ClientError, TimeoutError) as error:
            # The error's text may hold the URL, which is a credential.
            log.warning("webhook failed; will retry", prompt=prompt.id, cause=type(error).__name__)
            return 0
        if status in (408, 429) or status >= 500:
            log.warning("webhook failed; will retry", prompt=prompt.id, status=status)
            return min(int(retry_after[:9]), _LONGEST_PAUSE) if retry_after.isdecimal() else 0
        if status >= 300:
            log.error("webhook refused; check its URL", prompt=prompt.id, status=status)
        return None


def message(prompt: Prompt, inbox_url: str) -> dict[str, object]:
    """An agent's text is only in `plain_text` blocks, where it can neither link, format nor mention."""
    words, url = wording(prompt), card_url(inbox_url, prompt)
    need = "your approval" if isinstance(prompt.question, ApprovalQuestion) else "your answer"
    blocks = [_section("mrkdwn", f"*Interlock needs {need}.* <{url}|Open it in the inbox>")]
    for label, text in words.fields[:_MOST_FIELDS]:
        quoted = html.escape(abridged(text.replace("\n", "\n│ "), _MOST_CHARACTERS), quote=False)
        blocks.append(_section("plain_text", f"{label}\n│ {quoted}", emoji=False))
    if len(words.fields) > _MOST_FIELDS:
        blocks.append(_section("plain_text", f"…and {len(words.fields) - _MOST_FIELDS} more, in the inbox"))
    return {"text": f"Interlock needs {need}: {url}", "blocks": blocks, "unfurl_links": False}


def _section(kind: str, text: str, **more: object) -> dict[str, object]:
    return {"type": "section", "text": {"type": kind, "text": text, **more}}


def _signature(key: bytes, message_id: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    headers = {"webhook-id": message_id, "webhook-timestamp": now}
    if key:
        digest = hmac.digest(key, f"{message_id}.{now}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    return headers
