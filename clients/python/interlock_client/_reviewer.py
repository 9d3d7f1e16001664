"""The human's client. No agent should hold its token."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from operator import attrgetter
from typing import Any

from interlock_client._rpcs import Rpc
from interlock_client._settings import Settings
from interlock_client._sync import Transport
from interlock_client.v1 import review_pb2 as review
from interlock_client.v1.gates_pb2 import TIER_UNSPECIFIED, Tier
from interlock_client.v1.prompts_pb2 import (
    APPROVAL_SCOPE_UNSPECIFIED,
    PROMPT_STATE_PENDING,
    PROMPT_STATE_UNSPECIFIED,
    ApprovalScope,
    Prompt,
)
from interlock_client.v1.review_pb2_grpc import ReviewServiceStub
from interlock_client.v1.sessions_pb2 import Session, StandingApproval


class Reviewer(Transport):
    """Answers prompts and reads the record. A call returns its result or raises `InterlockError`."""

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        super().__init__(settings, settings.reviewer_token, ReviewServiceStub)

    def pending(self, session_id: str = "") -> list[Prompt]:
        """List the prompts that are pending now."""
        prompts: list[Prompt] = []
        rpc: Rpc[Any] = Rpc(review.WatchPromptsRequest(session_id=session_id))
        with closing(self._replies(rpc, self._heartbeat_timeout, on_cut=prompts.clear)) as replies:
            while (reply := next(replies)).HasField("prompt"):
                prompts.append(reply.prompt)
        return prompts

    def watch(
        self,
        session_id: str = "",
        *,
        on_attached: Callable[[], object] = lambda: None,
        report_waiting: bool = False,
    ) -> Generator[Prompt, None, None]:
        """Yield each prompt as it appears, gains a reason or ends: once each, across any reconnection.

        A prompt that ended during a cut comes with its state unspecified. `on_attached` is called
        on each connection, after the prompts that were already pending. With `report_waiting`, a prompt
        also comes again when its agent stops or starts waiting.
        """
        known: dict[str, Prompt] = {}
        unconfirmed: set[str] = set()
        catching_up = True

        def on_cut() -> None:
            nonlocal catching_up
            catching_up = True
            unconfirmed.update(known)

        rpc: Rpc[Any] = Rpc(review.WatchPromptsRequest(session_id=session_id, report_waiting=report_waiting))
        with closing(self._replies(rpc, math.inf, on_cut)) as replies:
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

    def answer(
        self,
        prompt_id: str,
        choice: str,
        *,
        comment: str = "",
        scope: ApprovalScope.ValueType = APPROVAL_SCOPE_UNSPECIFIED,
    ) -> Prompt:
        """Answer with an option's id, `approve` or `decline`. A late or second answer is an error.

        An approval is for one use, unless `scope` is one of the prompt's offers.
        """
        request = review.AnswerPromptRequest(prompt_id=prompt_id, choice=choice, comment=comment, scope=scope)
        return self._run(Rpc[Prompt](request, attrgetter("prompt")))

    def revoke_approval(self, prompt_id: str) -> None:
        """Take back an approval that has not been used, or a standing one."""
        self._run(Rpc(review.RevokeApprovalRequest(prompt_id=prompt_id)))

    def close_departure(self, departure_id: str) -> None:
        """End an open departure."""
        self._run(Rpc(review.CloseDepartureRequest(departure_id=departure_id)))

    def decisions(
        self,
        session_id: str = "",
        *,
        gate: str = "",
        tier: Tier.ValueType = TIER_UNSPECIFIED,
        since: datetime | None = None,
        until: datetime | None = None,
        project: str = "",
        kinds: Iterable[review.DecisionKind.ValueType] = (),
        search: str = "",
        newest_first: bool = False,
    ) -> Iterator[review.Decision]:
        """Yield the log's matching entries, fetching pages as they are needed."""
        request = review.ListDecisionsRequest(
            session_id=session_id,
            gate=gate,
            tier=tier,
            project=project,
            kinds=kinds,
            search=search,
            newest_first=newest_first,
        )
        for bound, moment in ((request.since, since), (request.until, until)):
            if moment:
                bound.FromDatetime(moment.astimezone())
        for page in self._pages(request):
            yield from page.decisions

    def decisions_page(self, request: review.ListDecisionsRequest) -> review.ListDecisionsResponse:
        """Fetch one page. Its `resume_token` lets a caller follow the log as it grows."""
        return self._run(Rpc[review.ListDecisionsResponse](request))

    def sessions(self, session_id: str = "", *, search: str = "") -> Iterator[Session]:
        """Yield sessions, the most recently active first."""
        for page in self._pages(review.ListSessionsRequest(session_id=session_id, search=search)):
            yield from page.sessions

    def standing_approvals(self, session_id: str = "", *, project: str = "") -> Iterator[StandingApproval]:
        """Yield the standing approvals that are in force, newest first."""
        for page in self._pages(review.ListStandingApprovalsRequest(session_id=session_id, project=project)):
            yield from page.approvals

    def snapshots(self, session_id: str = "", *, project: str = "") -> Iterator[review.Snapshot]:
        """Yield the records of the snapshots that were taken for calls, newest first."""
        for page in self._pages(review.ListSnapshotsRequest(session_id=session_id, project=project)):
            yield from page.snapshots

    def _pages(self, request: Any) -> Iterator[Any]:
        while True:
            page = self._run(Rpc[Any](request))
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token


def _ended(pending: Prompt) -> Prompt:
    prompt = Prompt()
    prompt.CopyFrom(pending)
    prompt.state = PROMPT_STATE_UNSPECIFIED
    return prompt
