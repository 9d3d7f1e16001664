"""Agents that ask, and the texts that they ask with."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from interlock.model.decisions import Approver, Decision, DecisionKind
from interlock.model.gates import Tier
from interlock.store import decisions
from interlock.store.store import Store
from interlock_client.v1.policy_pb2 import AuthorizeToolRequest
from interlock_client.v1.prompts_pb2 import PROMPT_STATE_PENDING
from interlock_client.v1.review_pb2 import AnswerPromptRequest
from tests.support import calls

OPTIONS = [*calls.OPTIONS, {"id": "cancel", "label": "Cancel", "kind": "OPTION_KIND_CANCEL"}]

HOSTILE = '<img src=x onerror="alert(1)">&amp;<!channel>$(id)\\t\x1b[2J\u202eevil\u200b\r!'
SHOWN = r'<img src=x onerror="alert(1)">&amp;<!channel>$(id)\t\x1b[2J\u202eevil\u200b\r!'
UNSEEN = set("\x1b\u202e\u200b\r")


class Wait:
    """A call that is held on a prompt."""

    def __init__(self, server, stream):
        self._server, self._stream = server, stream
        first = next(stream)
        assert first.state == PROMPT_STATE_PENDING, first
        self.id = first.prompt_id

    def result(self):
        return calls.last(self._stream)

    def give_up(self):
        """Stop waiting, and leave the prompt pending."""
        self._stream.cancel()

    def answer(self, choice, comment="", **fields):
        """Answer through gRPC. This is refused unless the prompt is still pending."""
        request = AnswerPromptRequest(prompt_id=self.id, choice=choice, comment=comment, **fields)
        return self._server.reviewer.AnswerPrompt(request).prompt


def run(server, session_id, command=calls.FORCE_PUSH, **fields):
    return Wait(server, calls.authorize(server, session_id, command, **{"wait_for_reviewer": True, **fields}))


def request_approval(server, session_id, command=calls.FORCE_PUSH, **fields):
    return Wait(server, calls.request_approval(server, session_id, command, **fields))


def call_tool(server, session_id, tool, arguments, **fields):
    request = AuthorizeToolRequest(session_id=session_id, tool=tool, wait_for_reviewer=True, **fields)
    request.input.update(arguments)
    return Wait(server, server.agent.AuthorizeTool(request))


def ask(server, session_id, **fields):
    return Wait(server, calls.ack(server, session_id, **{"options": OPTIONS, **fields}))


def entry(**fields):
    usual = {
        "kind": DecisionKind.DEPARTURE,
        "session_id": "earlier",
        "gate": "tests.weaken",
        "tier": Tier.SOFT,
        "default": "never weaken tests",
        "chosen": "skip a test",
        "why": "it is flaky",
        "cost_if_wrong": "a regression",
        "approver": Approver.AGENT,
        "policy_revision": "0",
    }
    return Decision(**usual | fields)


def backdate(file, batches):
    """Append batches of entries to a database, each batch at its own time, and return its location."""

    def append(tx, moment, entries):
        tx.now = moment
        decisions.append(tx, entries)

    async def write():
        async with Store.open(str(file)) as store:
            for batch in batches:
                await store.write(append, *batch)

    with ThreadPoolExecutor(1) as thread:  # Playwright may be running an event loop on this one.
        thread.submit(asyncio.run, write()).result()
    return str(file)
