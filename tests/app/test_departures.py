"""Departures and sessions, on both engines."""

import pytest

from interlock_client.v1 import gates_pb2, policy_pb2, review_pb2
from interlock_client.v1 import sessions_pb2 as pb
from interlock_client.v1.policy_pb2_grpc import PolicyServiceStub
from tests.support.calls import decisions, depart, departure_request, failure, refused, session, update, use

HARD = ["history-rewrite", "force-push", "branch-delete-remote", "destructive-reset", "no-verify"]
SOFT = [
    *(
        "tests.weaken",
        "commit.rationale",
        "commit.mixed-change",
        "commit.forbidden-trailer",
        "push.red-trunk",
    ),
    *("push.delivery-mode", "tdd.red-first", "lints.suppression", "review.unsatisfied", "scope.expansion"),
    *("models.phase-mismatch", "artifact.skipped", "adr.missing"),
]


@pytest.fixture
def server(headless_server):
    return headless_server


def close(server, departure_id):
    server.reviewer.CloseDeparture(review_pb2.CloseDepartureRequest(departure_id=departure_id))


def test_every_soft_gate_takes_a_departure_and_no_hard_one_does(server, session_id):
    gates = {gate.id: gate for gate in server.agent.ListGates(policy_pb2.ListGatesRequest()).gates}
    for gate in SOFT:
        departure = depart(server, session_id, gate=gate).departure
        assert (departure.tier, departure.default) == (gates_pb2.TIER_SOFT, gates[gate].default)
    for name in HARD:
        assert gates[f"git.{name}"].tier == gates_pb2.TIER_HARD
        with refused("INVALID_ARGUMENT", "WRONG_TIER", "RequestApproval"):
            depart(server, session_id, gate=f"git.{name}")


@pytest.mark.parametrize(
    ("fields", "scope"),
    [
        ({"scope": pb.SCOPE_SESSION}, "session"),
        ({"scope": pb.SCOPE_SLICE}, "slice `S1`"),
        ({"scope": pb.SCOPE_ONCE, "tool_call_id": "call_1"}, "once (call_1)"),
        ({"revisit_when": "it is back"}, "session · **Revisit when:** it is back"),
    ],
)
def test_a_departure_is_stored_logged_and_rendered(server, session_id, fields, scope):
    update(server, session_id, active_slice="S1")

    reply = depart(server, session_id, **fields)

    departure = reply.departure
    assert reply.markdown == (
        f"### {departure.recorded_at.ToDatetime():%Y-%m-%dT%H:%M:%SZ} · tests.weaken · soft · agent\n"
        f"- **Default:** {departure.default}\n"
        "- **Chosen:** skip the flaky test\n"
        "- **Why:** its service is down\n"
        "- **Cost if wrong:** a regression slips by\n"
        f"- **Scope:** {scope}\n"
    )
    assert list(session(server, session_id).open_departures) == [departure]
    (entry,) = decisions(server, session_id)
    assert (entry.markdown, entry.subject_id) == (reply.markdown, departure.id)
    assert entry.policy_revision == server.agent.ListGates(policy_pb2.ListGatesRequest()).policy_revision


def test_a_request_id_makes_a_repeat_safe_even_in_one_commit(server, session_id):
    record = PolicyServiceStub(server.channel).RecordDeparture.future
    calls = [
        record(departure_request(session_id, request_id="r", why=why))
        for why in ["same"] * 20 + ["other"] * 5
    ]
    recorded = [call.result() for call in calls if not call.exception()]

    assert len(recorded) in (20, 5)
    assert all(reply == recorded[0] for reply in recorded)
    assert {failure(call.exception()) for call in calls if call.exception()} == {
        ("ALREADY_EXISTS", "ID_REUSED")
    }
    assert depart(server, session_id, request_id="r", why=recorded[0].departure.why) == recorded[0]
    assert len(decisions(server, session_id)) == 1


def test_once_is_spent_oldest_first_and_replayed_only_to_the_same_call(server, session_id):
    first, second = (depart(server, session_id, scope=pb.SCOPE_ONCE).departure.id for _ in range(2))
    used = [use(server, session_id, tool_call_id=id) for id in ("a", "a", "", "", "b")]
    assert used == [first, first, second, "", ""]
    assert not session(server, session_id).open_departures


def test_a_wider_departure_spares_one_for_a_single_use(server, session_id):
    once = depart(server, session_id, scope=pb.SCOPE_ONCE).departure.id
    wide = depart(server, session_id).departure.id
    assert [use(server, session_id) for _ in range(2)] == [wide, wide]

    close(server, wide)

    assert [use(server, session_id) for _ in range(2)] == [once, ""]
    assert decisions(server, session_id)[-1].kind == review_pb2.DECISION_KIND_CLOSURE
    with refused("FAILED_PRECONDITION", "ALREADY_ENDED"):
        close(server, wide)
    for unknown in ("dep-999999999", "dep-" + "9" * 30, "dep-²", "1"):
        with refused("NOT_FOUND", "NOT_FOUND"):
            close(server, unknown)


def test_the_gate_must_match_with_its_qualifier_and_in_its_session(server, session_id):
    recorded = depart(server, session_id, gate="artifact.skipped:adr").departure.id
    gates = ("artifact.skipped", "artifact.skipped:spec", "tests.weaken", "artifact.skipped:adr")
    assert [use(server, session_id, gate) for gate in gates] == ["", "", "", recorded]
    assert use(server, f"{session_id}-other", "artifact.skipped:adr") == ""


@pytest.mark.parametrize("next_slice", ["", "S2"])
def test_a_slice_departure_ends_with_its_slice_for_good(server, session_id, next_slice):
    update(server, session_id, active_slice="S1")
    sliced = depart(server, session_id, scope=pb.SCOPE_SLICE).departure.id
    lasting = depart(server, session_id, gate="adr.missing").departure
    update(server, session_id, active_slice="S1")
    update(server, session_id, phase=pb.PHASE_REVIEWING)
    assert use(server, session_id) == sliced

    update(server, session_id, active_slice=next_slice)

    assert list(update(server, session_id, active_slice="S1").open_departures) == [lasting]
    assert use(server, session_id) == ""


def test_a_new_session_is_idle_and_has_no_tail(server, session_id):
    new = session(server, session_id)
    assert (new.phase, new.jev_status, new.sizing) == (pb.PHASE_IDLE, pb.JEV_STATUS_UNKNOWN, 0)
    assert (new.context_tail, new.status_line) == ("", "interlock: idle · Jev unknown")
    assert not new.HasField("last_push_at")


def test_an_update_changes_only_the_fields_that_it_sets(server, session_id):
    for field, enum in (("phase", pb.Phase), ("sizing", pb.Sizing), ("jev_status", pb.JevStatus)):
        for value in enum.values()[1:]:
            assert getattr(update(server, session_id, **{field: value}), field) == value
    update(server, session_id, phase=pb.PHASE_PLANNING, active_slice="S1", last_push_at={"seconds": 86_400})

    assert update(server, session_id).status.splitlines()[:5] == [
        "phase: planning",
        "sizing: product",
        "slice: S1",
        "Jev: unknown",
        "last push: 1970-01-02T00:00:00Z",
    ]


def test_the_tail_lists_departures_in_at_most_25_lines(server, session_id):
    def tail():
        return session(server, session_id).context_tail.splitlines()

    depart(server, session_id, chosen="two\nlines")
    assert tail()[1:5] == [
        "phase: idle · slice: none",
        "Jev: unknown",
        "Open departures:",
        r"- tests.weaken — two\nlines (session)",
    ]
    update(server, session_id, active_slice="S1")
    for number in range(2, 21):
        depart(server, session_id, chosen=f"choice {number}", scope=pb.SCOPE_SLICE)
    assert (len(tail()), tail()[-2]) == (25, "- tests.weaken — choice 20 (slice S1)")
    depart(server, session_id)
    assert (len(tail()), tail()[-2]) == (25, "- …and 2 more")


def test_a_session_at_work_has_a_tail_with_no_departure(server, session_id):
    assert "phase: implementing" in update(server, session_id, phase=pb.PHASE_IMPLEMENTING).context_tail


def test_open_departures_are_capped_where_the_session_still_fits_a_message(server, session_id):
    texts = dict.fromkeys(("chosen", "why", "cost_if_wrong", "revisit_when"), "\U0001f600" * 16_384)
    ids = [depart(server, session_id, **texts).departure.id for _ in range(11)]
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED"):
        depart(server, session_id, **texts)
    assert len(session(server, session_id).open_departures) == len(decisions(server, session_id)) == 11
    close(server, ids[0])
    depart(server, session_id, **texts)
