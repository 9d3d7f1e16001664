"""What only the Python clients do."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice
from queue import Queue

import pytest

from interlock_client import AsyncClient, Client, InterlockError, Reviewer, Settings
from interlock_client.v1 import review_pb2 as review
from interlock_client.v1.policy_pb2 import AuthorizeCommandResponse
from interlock_client.v1.prompts_pb2 import (
    PROMPT_STATE_DECLINED,
    PROMPT_STATE_PENDING,
    PROMPT_STATE_UNSPECIFIED,
    Prompt,
)
from tests.clients.scripted_server import SILENCE, Fail

HELD = [AuthorizeCommandResponse(prompt_id="p", state=PROMPT_STATE_PENDING), SILENCE]
HEARTBEAT = review.WatchPromptsResponse()


def change(prompt_id, state=PROMPT_STATE_PENDING):
    return review.WatchPromptsResponse(prompt=Prompt(id=prompt_id, state=state))


def test_a_watch_reports_each_change_once_across_a_cut(scripted):
    server = scripted(
        [change("a"), change("b"), HEARTBEAT, Fail("UNAVAILABLE")],
        [change("b"), change("c"), HEARTBEAT, HEARTBEAT, change("b", PROMPT_STATE_DECLINED), SILENCE],
    )
    attached = []
    with Reviewer(Settings(address=server.address)) as reviewer:
        seen = list(islice(reviewer.watch(on_attached=lambda: attached.append(True)), 5))

    assert [(prompt.id, prompt.state) for prompt in seen] == [
        ("a", PROMPT_STATE_PENDING),
        ("b", PROMPT_STATE_PENDING),
        ("c", PROMPT_STATE_PENDING),
        ("a", PROMPT_STATE_UNSPECIFIED),
        ("b", PROMPT_STATE_DECLINED),
    ]
    assert len(attached) == 2


def test_pending_forgets_a_listing_that_was_cut(scripted):
    server = scripted([change("a"), Fail("UNAVAILABLE")], [change("b"), HEARTBEAT, SILENCE])
    with Reviewer(Settings(address=server.address)) as reviewer:
        assert [prompt.id for prompt in reviewer.pending()] == ["b"]


def test_decisions_follow_page_tokens(scripted):
    server = scripted(
        [review.ListDecisionsResponse(decisions=[review.Decision(position=1)], next_page_token="next")],
        [review.ListDecisionsResponse(decisions=[review.Decision(position=2)])],
    )
    with Reviewer(Settings(address=server.address, reviewer_token="r")) as reviewer:
        assert [decision.position for decision in reviewer.decisions("s")] == [1, 2]
    second = review.ListDecisionsRequest.FromString(server.requests[1])
    assert second == review.ListDecisionsRequest(session_id="s", page_token="next")
    assert server.metadata["authorization"] == "Bearer r"


def test_closing_ends_a_wait_in_another_thread(scripted):
    held = Queue()
    with ThreadPoolExecutor() as pool:
        with Client(Settings(address=scripted(HELD).address)) as client:
            wait = pool.submit(client.authorize, "s", "git push -f", on_pending=held.put)
            held.get()
        with pytest.raises(InterlockError, match="closed"):
            wait.result()


async def test_closing_fails_an_async_wait_and_cancelling_cancels_it(scripted):
    held = asyncio.Queue()
    async with AsyncClient(Settings(address=scripted(HELD).address)) as client:
        cancelled, closed = (
            asyncio.create_task(client.authorize("s", "git push -f", on_pending=held.put_nowait))
            for _ in range(2)
        )
        await held.get()
        await held.get()
        cancelled.cancel()
        with pytest.raises(asyncio.CancelledError):
            await cancelled
    with pytest.raises(InterlockError, match="closed"):
        await closed


def test_settings_do_not_show_tokens():
    assert "secret" not in repr(Settings(agent_token="secret", reviewer_token="secret"))


def test_a_reviewer_reads_a_session_and_revokes_its_approval(agent, reviewer, session_id):
    before = datetime.now() - timedelta(seconds=1)
    gate = next(gate.id for gate in agent.list_gates().gates if gate.id.endswith("force-push"))
    approval = agent.request_approval(
        session_id,
        "git push -f",
        gate=gate,
        why="rebased",
        wait_for_reviewer=True,
        on_pending=lambda prompt_id: reviewer.answer(prompt_id, "approve"),
    )
    agent.update_session(session_id, last_push_at=before)

    (session,) = reviewer.sessions(session_id)
    assert session.last_push_at.ToDatetime(UTC) == before.astimezone()
    assert [unused.prompt_id for unused in session.unused_approvals] == [approval.prompt_id]
    reviewer.revoke_approval(approval.prompt_id)
    kinds = [decision.kind for decision in reviewer.decisions(session_id, since=before)]
    assert kinds == [review.DECISION_KIND_APPROVAL, review.DECISION_KIND_REVOCATION]
    assert list(reviewer.decisions(session_id, until=before)) == []
