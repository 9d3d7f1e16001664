"""The human's client. No agent should hold its token."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from datetime import datetime
from operator import attrgetter
from typing import Any

from interlock_client._calls import Call
from interlock_client._settings import Settings
from interlock_client._sync import Transport
from interlock_client.v1 import review_pb2 as review
from interlock_client.v1.gates_pb2 import TIER_UNSPECIFIED, Tier
from interlock_client.v1.prompts_pb2 import PROMPT_STATE_PENDING, PROMPT_STATE_UNSPECIFIED, Prompt
from interlock_client.v1.review_pb2_grpc import ReviewServiceStub
from interlock_client.v1.sessions_pb2 import Session


class Reviewer(Transport):
    """Answers prompts and reads the record. A call returns its result or raises `InterlockError`."""

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        super().__init__(settings, settings.reviewer_token, ReviewServiceStub)

    def pending(self, session_id: str = "") -> list[Prompt]:
        """List the prompts that are pending now."""
        prompts: list[Prompt] = []
        call: Call[Any] = Call(review.WatchPromptsRequest(session_id=session_id))
        with closing(self._replies(call, self._silence, on_cut=prompts.clear)) as replies:
            while (reply := next(replies)).HasField("prompt"):
                prompts.append(reply.prompt)
        return prompts

    def watch(
        self, session_id: str = "", *, on_attached: Callable[[], object] = lambda: None
    ) -> Generator[Prompt, None, None]:
        """Yield each prompt as it appears, gains a reason or ends: once each, across any reconnection.

        A prompt that ended during a cut comes with its state unspecified. `on_attached` is called
        on each connection, after the prompts that were already pending.
        """
        known: dict[str, Prompt] = {}
        unconfirmed: set[str] = set()
        catching_up = True

        def on_cut() -> None:
            nonlocal catching_up
            catching_up = True
            unconfirmed.update(known)

        call: Call[Any] = Call(review.WatchPromptsRequest(session_id=session_id))
        with closing(self._replies(call, math.inf, on_cut)) as replies:
            for reply in replies:
                if reply.HasField("prompt"):
                    prompt = reply.prompt
                    unconfirmed.discard(prompt.id)
                    if prompt.state != PROMPT_STATE_PENDING:
                        known.pop(prompt.id, None)
                        yield prompt
                    elif known.get(prompt.id) != prompt:
                        known[prompt.id] = prompt
                        yield prompt
                elif catching_up:
                    catching_up = False
                    while unconfirmed:
                        yield _ended(known.pop(unconfirmed.pop()))
                    on_attached()

    def answer(self, prompt_id: str, choice: str, *, comment: str = "") -> Prompt:
        """Answer with an option's id, `approve` or `decline`. A late or second answer is an error."""
        request = review.AnswerPromptRequest(prompt_id=prompt_id, choice=choice, comment=comment)
        return self._run(Call[Prompt](request, attrgetter("prompt")))

    def revoke_approval(self, prompt_id: str) -> None:
        """Take back an approval that has not been used."""
        self._run(Call(review.RevokeApprovalRequest(prompt_id=prompt_id)))

    def close_departure(self, departure_id: str) -> None:
        """End an open departure."""
        self._run(Call(review.CloseDepartureRequest(departure_id=departure_id)))

    def decisions(
        self,
        session_id: str = "",
        *,
        gate: str = "",
        tier: Tier.ValueType = TIER_UNSPECIFIED,
        since: datetime | None = None,
        until: datetime | None = None,
        newest_first: bool = False,
    ) -> Iterator[review.Decision]:
        """Yield the log's matching entries, fetching pages as they are needed."""
        request = review.ListDecisionsRequest(
            session_id=session_id, gate=gate, tier=tier, newest_first=newest_first
        )
        for bound, moment in ((request.since, since), (request.until, until)):
            if moment:
                bound.FromDatetime(moment.astimezone())
        for page in self._pages(request):
            yield from page.decisions

    def decisions_page(self, request: review.ListDecisionsRequest) -> review.ListDecisionsResponse:
        """Fetch one page. Its `resume_token` lets a caller follow the log as it grows."""
        return self._run(Call[review.ListDecisionsResponse](request))

    def sessions(self, session_id: str = "") -> Iterator[Session]:
        """Yield sessions, newest first."""
        for page in self._pages(review.ListSessionsRequest(session_id=session_id)):
            yield from page.sessions

    def _pages(self, request: review.ListDecisionsRequest | review.ListSessionsRequest) -> Iterator[Any]:
        while True:
            page = self._run(Call[Any](request))
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token


def _ended(pending: Prompt) -> Prompt:
    prompt = Prompt()
    prompt.CopyFrom(pending)
    prompt.state = PROMPT_STATE_UNSPECIFIED
    return prompt
