"""A short message about each prompt, to a phone, a chat or an e-mail address, through Apprise."""

import logging
from collections.abc import Sequence

import apprise

from interlock.app.service import Interlock
from interlock.model.prompts import Prompt
from interlock.present import card_text
from interlock.present.cards import Card, card, card_url
from interlock.present.pieces import joined, origin_words
from interlock.server.notify.sending import TIMEOUT_SECONDS, RetryingSender
from interlock.server.settings import StartupError

_MOST_ORIGIN_CHARACTERS = 160
_LOOKALIKES = {"@": "\uff20", "<": "\u2039", "](": "] (", "://": ":\u2215\u2215"}
"""Each chat reads its own markup. These stand in for what would start a mention, a tag or a link in any."""

log = logging.getLogger(__name__)

# Apprise's own log lines may quote a URL, which is a credential.
logging.getLogger("apprise").propagate = False


class Notifier:
    """One `--notify` URL."""

    def __init__(self, service: Interlock, url: str, number: int, inbox_url: str) -> None:
        self._service = service
        self._url = url
        self._number = number
        self._inbox_url = inbox_url
        self._apprise = apprise.Apprise()
        if not self._apprise.add([url]):
            raise StartupError(
                f"Apprise cannot use --notify URL number {number}; write one such as ntfy://ntfy.sh/TOPIC"
            )

    async def run(self) -> None:
        await RetryingSender(self._service, self._url, self._send).run()

    async def _send(self, prompt: Prompt) -> float | None:
        shown = card(prompt)
        was_sent = await self._apprise.async_notify(
            title=card_text.summons(shown),
            body=_body(shown, self._inbox_url),
            body_format=apprise.NotifyFormat.TEXT,
            timeout=TIMEOUT_SECONDS,
        )
        if was_sent:
            return None
        log.warning(
            "notification failed; will retry", extra={"prompt": prompt.id, "notify_url_number": self._number}
        )
        return 0


def notifiers(service: Interlock, urls: Sequence[str], inbox_url: str) -> list[Notifier]:
    return [Notifier(service, url, number, inbox_url) for number, url in enumerate(urls, 1)]


def _body(shown: Card, inbox_url: str) -> str:
    """The link comes first, since some services cut a long message short."""
    who = origin_words(shown.origin)[:_MOST_ORIGIN_CHARACTERS]
    words = f"{who} asks:\n{joined(shown.subject.headline)}"
    for markup, lookalike in _LOOKALIKES.items():
        words = words.replace(markup, lookalike)
    return f"{card_url(inbox_url, shown.id)}\n{words}"
