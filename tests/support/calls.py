"""Short ways to make the API's calls on a `Server`, through plain generated stubs."""

from contextlib import closing, contextmanager
from itertools import takewhile
from types import SimpleNamespace

import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from interlock.store import chain, engines, schema
from interlock_client.v1 import policy_pb2 as policy
from interlock_client.v1 import review_pb2 as review

FORCE_PUSH = "git push --force origin main"
OPTIONS = [
    {"id": "done", "label": "Done", "kind": "OPTION_KIND_PRIMARY"},
    {"id": "failed", "label": "It failed"},
]
SOON = {"nanos": 100_000_000}


def classify(server, command, cwd=""):
    return server.agent.ClassifyCommand(policy.ClassifyCommandRequest(command=command, cwd=cwd))


def authorize(server, session_id, command=FORCE_PUSH, **fields):
    """The stream."""
    request = policy.AuthorizeCommandRequest(session_id=session_id, command=command, **fields)
    return server.agent.AuthorizeCommand(request)


def decide(server, session_id, command=FORCE_PUSH, **fields):
    """The first message of `authorize`, which is also the last unless the call waits."""
    stream = authorize(server, session_id, command, **fields)
    reply = next(stream)
    stream.cancel()
    return reply


def decide_tool(server, session_id, tool, input, **fields):
    """The first message of an `AuthorizeTool` stream."""
    request = policy.AuthorizeToolRequest(session_id=session_id, tool=tool, input=input, **fields)
    stream = server.agent.AuthorizeTool(request)
    reply = next(stream)
    stream.cancel()
    return reply


def request_approval(server, session_id, command=FORCE_PUSH, **fields):
    fields = {"gate": "git.force-push", "why": "the branch was rebased", "wait_for_reviewer": True, **fields}
    request = policy.RequestApprovalRequest(session_id=session_id, command=command, **fields)
    return server.agent.RequestApproval(request)


def grant(server, session_id, command=FORCE_PUSH, **fields):
    """Ask for an approval and give it. Returns the prompt."""
    stream = request_approval(server, session_id, command, **fields)
    prompt_id = next(stream).prompt_id
    stream.cancel()
    return answer(server, prompt_id, "approve")


def ack(server, session_id, **fields):
    fields = {"prompt": "Did you sign in?", "options": OPTIONS, **fields}
    return server.agent.AwaitUserAck(policy.AwaitUserAckRequest(session_id=session_id, **fields))


def answer(server, prompt_id, choice, comment="", scope=None):
    request = review.AnswerPromptRequest(prompt_id=prompt_id, choice=choice, comment=comment, scope=scope)
    return server.reviewer.AnswerPrompt(request).prompt


def cancel(server, prompt_id, session_id=""):
    return server.agent.CancelPrompt(
        policy.CancelPromptRequest(prompt_id=prompt_id, session_id=session_id)
    ).state


def revoke(server, prompt_id):
    server.reviewer.RevokeApproval(review.RevokeApprovalRequest(prompt_id=prompt_id))


def departure_request(session_id, **fields):
    defaults = {
        "gate": "tests.weaken",
        "chosen": "skip the flaky test",
        "why": "its service is down",
        "cost_if_wrong": "a regression slips by",
        "scope": "SCOPE_SESSION",
    }
    return policy.RecordDepartureRequest(session_id=session_id, **defaults | fields)


def depart(server, session_id, **fields):
    return server.agent.RecordDeparture(departure_request(session_id, **fields))


def use(server, session_id, gate="tests.weaken", tool_call_id=""):
    """The id of the departure that covers the gate, or an empty string."""
    request = policy.UseDepartureRequest(session_id=session_id, gate=gate, tool_call_id=tool_call_id)
    return server.agent.UseDeparture(request).departure.id


def session(server, session_id):
    return server.agent.GetSession(policy.GetSessionRequest(session_id=session_id)).session


def update(server, session_id, **fields):
    return server.agent.UpdateSession(policy.UpdateSessionRequest(session_id=session_id, **fields)).session


def page(server, **fields):
    return server.reviewer.ListDecisions(review.ListDecisionsRequest(**fields))


def decisions(server, session_id="", **filters):
    entries, token = [], ""
    while True:
        reply = page(server, session_id=session_id, page_token=token, **{"page_size": 1_000, **filters})
        entries += reply.decisions
        if not (token := reply.next_page_token):
            return entries


def kinds(server, session_id="", **filters):
    """The kind of each entry in the log, such as `APPROVAL`."""
    names = (review.DecisionKind.Name(entry.kind) for entry in decisions(server, session_id, **filters))
    return [name.removeprefix("DECISION_KIND_") for name in names]


def watch(server, session_id="", **fields):
    return server.reviewer.WatchPrompts(review.WatchPromptsRequest(session_id=session_id, **fields))


def pending(server, session_id=""):
    """The pending prompts. The reviewer then counts as reachable for a while."""
    stream = watch(server, session_id)
    prompts = [reply.prompt for reply in takewhile(lambda reply: reply.HasField("prompt"), stream)]
    stream.cancel()
    return prompts


def holding(server, token):
    """The server as a caller with this token sees it."""
    return SimpleNamespace(agent=server.agent_with(token), reviewer=server.reviewer_with(token))


def last(stream):
    *_, reply = stream
    return reply


def failure(error):
    """The names of an error's status code and `ErrorInfo` reason."""
    info = ErrorInfo()
    if status := rpc_status.from_call(error):
        assert status.details[0].Unpack(info)
        assert info.domain == "interlock"
    return error.code().name, info.reason


@contextmanager
def refused(code, reason, saying=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert failure(caught.value) == (code, reason), caught.value.details()
    assert saying in caught.value.details()


def sql(url, *statements):
    """Run statements behind the server's back, and return the rows of the last."""
    with closing(engines.connect(url)) as database, database.transaction() as connection:
        results = [connection.exec_driver_sql(statement) for statement in statements]
        return results[-1].all() if results[-1].returns_rows else None


def migrate(url):
    with closing(engines.connect(url)) as database:
        schema.migrate(database)


def verify(url):
    with closing(engines.connect(url)) as database, database.reader.connect() as connection:
        return chain.verify(connection)
