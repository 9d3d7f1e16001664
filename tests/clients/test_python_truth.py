"""In Python, no result is true unless it says yes."""

import asyncio
from unittest.mock import create_autospec

import pytest

from interlock_client import AckOption, AsyncClient, Settings, guarded
from interlock_client.v1 import hosts_pb2 as hosts
from interlock_client.v1 import policy_pb2 as policy
from interlock_client.v1.prompts_pb2 import PROMPT_STATE_APPROVED, PROMPT_STATE_PENDING

PUSH = "git push --force"
DENIED = "interlock token new me --role reviewer"


def test_a_classification_or_decision_is_true_only_if_the_call_may_run(agent, session_id):
    for command, may_run in [("ls", True), (PUSH, False), (DENIED, False)]:
        results = [
            agent.classify(command),
            agent.classify_many(["ls", command]),
            agent.classify_tool("Bash", {"command": command}),
            agent.authorize(session_id, command, timeout=0.05),
            agent.authorize_tool(session_id, "Bash", {"command": command}, timeout=0.05),
        ]
        assert [bool(result) for result in results] == [may_run] * 5
    assert not agent.classify_many([])


def test_the_generated_stubs_streams_are_covered_too(shared_server, reviewer, session_id):
    request = policy.AuthorizeCommandRequest(session_id=session_id, command=PUSH, wait_for_reviewer=True)
    stream = shared_server.agent.AuthorizeCommand(request)
    pending = next(stream)
    reviewer.answer(pending.prompt_id, "approve")
    assert not pending
    assert list(stream)[-1]


@pytest.mark.parametrize(
    "message",
    [
        policy.ClassifyCommandResponse(),
        policy.ClassifyBatchResponse(results=[policy.BatchResult(deferred=True)]),
        policy.AuthorizeToolResponse(allowed=True, state=PROMPT_STATE_PENDING),
        policy.RequestApprovalResponse(state=PROMPT_STATE_APPROVED, usable=False),
        policy.AwaitUserAckResponse(choice="done", state=PROMPT_STATE_PENDING),
        policy.UseDepartureResponse(),
        policy.CancelPromptResponse(state=PROMPT_STATE_APPROVED),
        hosts.ResolveResumeModeResponse(rejection=hosts.REJECTION_CWD_IS_SYNC_ONLY),
    ],
    ids=lambda message: type(message).__name__,
)
def test_a_message_that_is_not_a_yes_is_false(message):
    assert not message


def test_a_humans_answer_is_true_only_if_it_is_yes(agent, reviewer, session_id):
    def answering(choice):
        return {"on_pending": lambda prompt_id: reviewer.answer(prompt_id, choice)}

    options = [AckOption(id="done", label="Yes"), AckOption(id="stop", label="No")]
    assert agent.await_user_ack(session_id, "Go on?", options, **answering("done"))
    assert not agent.await_user_ack(session_id, "Go on?", options, **answering("stop"))
    assert not agent.await_user_ack(session_id, "Go on?", options, timeout=0.05)
    ahead = {"gate": "git.force-push", "why": "rebased", "wait_for_reviewer": True}
    declined = agent.request_approval(session_id, PUSH, **ahead, **answering("decline"))
    assert not declined
    assert not agent.cancel_prompt(declined.prompt_id)
    assert agent.request_approval(session_id, f"{PUSH} origin", **ahead, **answering("approve"))


async def test_a_call_that_is_not_awaited_is_an_error_and_one_that_is_works_anywhere(shared_server):
    async with AsyncClient(Settings(address=shared_server.address)) as client:
        for call in (client.authorize("s", DENIED), client.classify("ls"), guarded.authorize_async("t", {})):
            with pytest.raises(TypeError, match="await"):
                bool(call)
        assert await asyncio.create_task(client.classify("ls"))
        assert all(await asyncio.gather(client.classify("ls"), asyncio.wait_for(client.classify("ls"), 60)))


async def test_a_mock_of_the_async_client_is_awaitable():
    mock = create_autospec(AsyncClient, instance=True)
    mock.classify.return_value = "result"
    assert await mock.classify("ls") == "result"


def test_a_missing_command_is_not_taken_for_an_empty_one(agent):
    with pytest.raises(TypeError, match="`command` is None"):
        agent.authorize("s", None)
