"""Who may answer: groups, several approvers, and the owner of the agent. On two replicas."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import pytest

from interlock.app.credentials import Role, create_token
from interlock.store.store import Store
from interlock_client.v1 import prompts_pb2 as pb
from tests.support import calls
from tests.support.calls import answer, decide, kinds, refused
from tests.support.server import replica_pair, until
from tests.support.unguarded import FULL

POLICY = """
gates."git.force-push" = { approvers = ["sre"], approvals = 2, self_approval = false }
gates."git.branch-delete-remote" = { approvers = ["release"] }
"""
PUSH, DELETE, OPEN_TO_ALL = calls.FORCE_PUSH, "git push origin :old", "git commit -n -m x"
TOKENS = {
    "bot": (Role.AGENT, (), "Ana"),
    "ana": (Role.REVIEWER, ("sre",), ""),
    "ana-phone": (Role.REVIEWER, ("sre",), "ana"),
    "bob": (Role.REVIEWER, ("sre",), ""),
    "bob-phone": (Role.REVIEWER, ("sre",), "bob"),
    "cho": (Role.REVIEWER, ("sre",), ""),
    "dee": (Role.REVIEWER, ("release",), ""),
    "intern": (Role.REVIEWER, (), ""),
    "auditor": (Role.AUDITOR, ("sre",), ""),
}
NOT_AN_APPROVER = ("PERMISSION_DENIED", "NOT_AN_APPROVER")


@pytest.fixture(scope="module")
def team(new_database, tmp_path_factory):
    """A caller for each token. They take turns between the two replicas."""

    async def issue(database):
        async with Store.open(database) as store:
            return {name: await create_token(store, name, *details) for name, details in TOKENS.items()}

    database = new_database()
    tokens = asyncio.run(issue(database))
    with replica_pair(tmp_path_factory.mktemp("team"), database, policy=POLICY) as pair:
        callers = {
            name.replace("-", "_"): calls.holding(pair[place % 2], token)
            for place, (name, token) in enumerate(tokens.items())
        }
        yield SimpleNamespace(database=database, pair=pair, **callers)


def test_only_a_member_of_the_gates_group_may_answer_see_or_revoke(team, session_id):
    restricted, free = (decide(team.bot, session_id, command).prompt_id for command in (DELETE, OPEN_TO_ALL))
    for choice in ("approve", "decline"):
        with refused(*NOT_AN_APPROVER, "`release`"):
            answer(team.intern, restricted, choice)
    seen = {
        name: [p.id for p in calls.pending(getattr(team, name), session_id)]
        for name in ("intern", "dee", "auditor")
    }
    assert seen == {"intern": [free], "dee": [restricted, free], "auditor": [restricted, free]}

    answer(team.intern, free, "approve")
    answer(team.dee, restricted, "approve")

    with refused(*NOT_AN_APPROVER):
        calls.revoke(team.intern, restricted)
    assert decide(team.bot, session_id, DELETE).allowed


def test_two_different_people_must_approve_and_the_owner_is_not_one(team, session_id):
    stream = calls.authorize(team.bot, session_id, PUSH, cwd="/src", wait_for_reviewer=True)
    prompt_id = next(stream).prompt_id
    for owner in (team.ana, team.ana_phone):
        with refused(*NOT_AN_APPROVER, "your own agent"):
            answer(owner, prompt_id, "approve")

    half = answer(team.bob, prompt_id, "approve")

    assert (half.state, half.approved_by, half.approvals_needed) == (pb.PROMPT_STATE_PENDING, ["bob"], 2)
    assert (half.requester, half.owner, half.approval.offers) == ("bot", "Ana", [])
    assert not decide(team.bot, session_id, PUSH, cwd="/src").allowed
    for same_person in (team.bob, team.bob_phone):
        with refused("FAILED_PRECONDITION", "ALREADY_APPROVED"):
            answer(same_person, prompt_id, "approve")
    assert answer(team.cho, prompt_id, "approve").approved_by == ["bob", "cho"]
    assert calls.last(stream).allowed
    assert kinds(team.auditor, session_id) == ["ENDORSEMENT", "APPROVAL"]


def test_one_decline_ends_it_and_the_owner_may_give_it(team, session_id):
    prompt_id = decide(team.bot, session_id, PUSH).prompt_id
    answer(team.bob, prompt_id, "approve")
    assert answer(team.ana, prompt_id, "decline").state == pb.PROMPT_STATE_DECLINED


def test_each_gate_of_a_call_needs_its_own_approvers(team, session_id):
    prompt_id = decide(team.bot, session_id, f"{OPEN_TO_ALL}; {PUSH}; {DELETE}").prompt_id
    with refused(*NOT_AN_APPROVER):
        answer(team.intern, prompt_id, "approve")
    answer(team.bob, prompt_id, "approve")
    after_two = answer(team.cho, prompt_id, "approve")
    assert (after_two.state, after_two.approvals_needed) == (pb.PROMPT_STATE_PENDING, 3)
    assert answer(team.dee, prompt_id, "approve").state == pb.PROMPT_STATE_APPROVED


def test_a_reviewer_can_be_reached_only_if_they_may_approve(start_server):
    server = start_server(policy=POLICY, reviewer_token=None)

    def attach(name, *flags):
        next(calls.watch(calls.holding(server, server.cli("token", "new", name, *flags).stdout.strip())))

    def states():
        return [
            decide(server, "s", command).state == pb.PROMPT_STATE_PENDING for command in (OPEN_TO_ALL, DELETE)
        ]

    attach("auditor", "--role=auditor", "--group=release")
    assert states() == [False, False]
    attach("intern", "--role=reviewer")
    assert states() == [True, False]
    attach("dee", "--role=reviewer", "--group=release")
    assert states() == [True, True]


def test_a_token_that_was_just_revoked_cannot_answer_before_the_server_has_heard(team, session_id):
    prompt_id = decide(team.bot, session_id, OPEN_TO_ALL).prompt_id
    calls.sql(team.database, "UPDATE tokens SET revoked_at = 1 WHERE name = 'intern'")
    try:
        with refused("UNAUTHENTICATED", "BAD_CREDENTIAL"):
            answer(team.intern, prompt_id, "approve")
    finally:
        calls.sql(team.database, "UPDATE tokens SET revoked_at = NULL WHERE name = 'intern'")


def test_a_stricter_policy_reaches_prompts_and_approvals_from_before(start_server):
    server = start_server(policy="")
    calls.grant(server, "approved", DELETE, gate="git.branch-delete-remote")
    waiting = decide(server, "waiting", DELETE).prompt_id
    server.policy_file.write_text(POLICY)
    until(lambda: server.events("policy reloaded"))
    with refused(*NOT_AN_APPROVER):
        answer(server, waiting, "approve")
    assert not decide(server, "approved", DELETE).allowed


@pytest.mark.parametrize(("names", "counted"), [(("bob", "bob_phone"), 1), (("bob", "bob_phone", "cho"), 2)])
def test_answers_raced_over_two_replicas_count_each_person_once(team, session_id, names, counted):
    def approve(name, prompt_id):
        try:
            return answer(getattr(team, name), prompt_id, "approve")
        except grpc.RpcError:
            return None

    racers = names * 3
    with ThreadPoolExecutor(len(racers)) as pool:
        for number in range(1_000 if FULL else 10):
            session = f"{session_id}-{number}"
            prompt_id = decide(team.bot, session, PUSH).prompt_id
            accepted = list(filter(None, pool.map(approve, racers, [prompt_id] * len(racers))))
            assert len(accepted) == counted
            assert decide(team.bot, session, PUSH).allowed is (counted == 2)
