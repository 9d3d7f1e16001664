"""Every RPC under every kind of credential, on both engines."""

import asyncio
import re

import grpc
import pytest
from click.testing import CliRunner
from google.protobuf.message_factory import GetMessageClass

from interlock.app.credentials import Role, create_token, revoke_token
from interlock.cli import main
from interlock.store.store import Store
from interlock_client.v1 import policy_pb2, review_pb2
from tests.support import calls
from tests.support.calls import failure, holding, refused
from tests.support.server import Server, until

METHODS = [
    *policy_pb2.DESCRIPTOR.services_by_name["PolicyService"].methods,
    *review_pb2.DESCRIPTOR.services_by_name["ReviewService"].methods,
]
ROLES = {
    **dict.fromkeys(("owner", "other", "ex-agent"), Role.AGENT),
    **dict.fromkeys(("on-call", "ex-reviewer"), Role.REVIEWER),
    "auditor": Role.AUDITOR,
}
IN_A_SESSION = {
    "AuthorizeCommand": {"command": calls.FORCE_PUSH},
    "AuthorizeTool": {"tool": "Bash", "input": {"command": calls.FORCE_PUSH}},
    "RequestApproval": {"command": calls.FORCE_PUSH, "gate": "git.force-push", "why": "rebased"},
    "AwaitUserAck": {"prompt": "Done?", "options": calls.OPTIONS},
    "RecordDeparture": {"gate": "adr.missing", "chosen": "a", "why": "b", "cost_if_wrong": "c", "scope": 1},
    "UseDeparture": {"gate": "adr.missing"},
    "GetSession": {},
    "UpdateSession": {"phase": 1},
    "CancelPrompt": {},
}


def new_token(server, name, role="agent"):
    result = server.cli("token", "new", name, f"--role={role}")
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.fixture(scope="module")
def guarded(new_database, tmp_path_factory):
    async def issue(database):
        async with Store.open(database) as store:
            tokens = {name: await create_token(store, name, role) for name, role in ROLES.items()}
            for name in ("ex-agent", "ex-reviewer"):
                await revoke_token(store, name)
            return tokens

    database = new_database()
    tokens = asyncio.run(issue(database))
    with Server(tmp_path_factory.mktemp("guarded"), database=database) as server:
        yield server, tokens


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_each_credential_gets_only_its_own_calls(guarded, session_id, method):
    server, tokens = guarded
    is_review = method.containing_service.name == "ReviewService"
    prompt_id = next(calls.ack(holding(server, tokens["owner"]), session_id)).prompt_id
    fields = {"session_id": session_id, **IN_A_SESSION[method.name]} if method.name in IN_A_SESSION else {}
    fields |= {
        "CancelPrompt": {"prompt_id": prompt_id},
        "AnswerPrompt": {"prompt_id": prompt_id, "choice": "done"},
        "ClassifyTool": {"tool": "Read"},
        "RecordUndo": {"request_id": session_id, "snapshot_id": "snapshot"},
        "BuildRunArgs": {"spec": {"tier": 1, "issue": "a", "stage": "b", "instruction": "c"}},
    }.get(method.name, {})
    if method.name == "RevokeApproval":
        held = calls.decide(holding(server, tokens["owner"]), session_id)
        fields = {"prompt_id": calls.answer(server, held.prompt_id, "approve").id}
    if method.name == "CloseDeparture":
        fields = {"departure_id": calls.depart(holding(server, tokens["owner"]), session_id).departure.id}

    def attempt(token):
        stub = server.reviewer_with(token) if is_review else server.agent_with(token)
        try:
            reply = getattr(stub, method.name)(GetMessageClass(method.input_type)(**fields))
            if method.server_streaming:
                next(reply)
                reply.cancel()
        except grpc.RpcError as error:
            return failure(error)
        return "served"

    for token in (None, "made-up", tokens["ex-agent"], tokens["ex-reviewer"]):
        assert attempt(token) == ("UNAUTHENTICATED", "BAD_CREDENTIAL")
    for name in ("owner", "other") if is_review else ("on-call",):
        assert attempt(tokens[name]) == ("PERMISSION_DENIED", "WRONG_ROLE")
    is_reading = method.name.startswith(("List", "Watch")) and is_review
    assert attempt(tokens["auditor"]) == ("served" if is_reading else ("PERMISSION_DENIED", "WRONG_ROLE"))
    if not is_review:
        not_yours = ("PERMISSION_DENIED", "NOT_YOUR_SESSION")
        assert attempt(tokens["other"]) == (not_yours if method.name in IN_A_SESSION else "served")
    assert attempt(tokens["on-call" if is_review else "owner"]) == "served"


def test_the_log_names_the_agent_and_the_reviewer(guarded, session_id):
    server, tokens = guarded
    agent = holding(server, tokens["owner"])
    calls.depart(agent, session_id)
    calls.answer(holding(server, tokens["on-call"]), calls.decide(agent, session_id).prompt_id, "approve")
    assert [entry.actor for entry in calls.decisions(server, session_id)] == ["owner", "on-call"]


def test_tokens_are_listed_by_name_and_stored_hashed(guarded):
    server, tokens = guarded
    listing = server.cli("token", "list").stdout
    assert re.search(r"^on-call +reviewer .* live$", listing, re.MULTILINE)
    assert re.search(r"^ex-agent +agent .* revoked 2", listing, re.MULTILINE)
    stored = str(calls.sql(server.database, "SELECT * FROM tokens"))
    assert not any(token in stored + listing + server.errors for token in tokens.values())
    assert "revoke it or choose another name" in server.cli("token", "new", "owner").stderr
    assert "no live token" in server.cli("token", "revoke", "ex-agent").stderr


def test_revoking_ends_open_streams_and_never_reopens_the_service(start_server, new_database):
    server = start_server("--heartbeat=0.2", database=new_database())
    assert calls.decide(server, "open", "ls").allowed
    with refused("PERMISSION_DENIED", "WRONG_ROLE"):
        calls.classify(holding(server, server.reviewer_token), "ls")
    with refused("UNAUTHENTICATED", "BAD_CREDENTIAL"):
        calls.page(holding(server, None))
    streams = [
        calls.ack(holding(server, new_token(server, "bot")), "s"),
        calls.watch(holding(server, new_token(server, "lead", "reviewer"))),
    ]
    for stream, name in zip(streams, ("bot", "lead"), strict=True):
        next(stream)
        server.cli("token", "revoke", name)
        with refused("UNAUTHENTICATED", "BAD_CREDENTIAL"):
            calls.last(stream)

    with refused("UNAUTHENTICATED", "BAD_CREDENTIAL"):
        calls.classify(server, "ls")
    assert calls.update(holding(server, new_token(server, "bot")), "s").session_id == "s"


def test_the_first_start_shows_a_reviewer_token_once(start_server):
    server = start_server(reviewer_token=None)
    (token,) = set(re.findall(r"ilk_reviewer_\w+", server.output))

    server.restart()

    assert "ilk_reviewer_" not in server.output
    assert not calls.page(holding(server, token)).decisions
    assert not any(
        token.encode() in file.read_bytes() for file in server.state_dir.iterdir() if file.is_file()
    )
    assert (server.state_dir / "interlock.db").stat().st_mode & 0o077 == 0


def test_a_token_has_groups_and_an_owner_and_stays_expired(start_server):
    server = start_server("--heartbeat=0.2")
    flags = ("--role=reviewer", "--group=sre", "--group=dba, web", "--owner=ana", "--expires=1h")
    token = server.cli("token", "new", "laptop", *flags).stdout.strip()
    assert re.search(
        r"^laptop +reviewer +sre,dba,web +ana .* live until 2", server.cli("token", "list").stdout, re.M
    )
    stream = calls.watch(holding(server, token))
    next(stream)

    shift = (
        "UPDATE tokens SET expires_at = expires_at + {}",
        "UPDATE head SET token_version = token_version + 1",
    )
    calls.sql(server.database, shift[0].format(-3_600), shift[1])

    with refused("UNAUTHENTICATED", "BAD_CREDENTIAL"):
        calls.last(stream)
    until(lambda: calls.sql(server.database, "SELECT 1 FROM tokens WHERE revoked_at IS NOT NULL"))
    assert " expired 2" in server.cli("token", "list").stdout
    calls.sql(server.database, shift[0].format(3_600), shift[1])  # as if the clock were set back
    with refused("UNAUTHENTICATED", "BAD_CREDENTIAL", "expired"):
        calls.page(holding(server, token))


@pytest.mark.parametrize("when", ["soon", "0s", "2001-01-01", "-1d", "999999999w"])
def test_a_token_that_would_never_work_is_not_made(tmp_path, when):
    result = CliRunner().invoke(main, ["token", "new", "a", f"--expires={when}", f"--state-dir={tmp_path}"])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "--expires" in result.output
