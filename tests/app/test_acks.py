"""AwaitUserAck, and the life of a prompt, on both engines."""

from itertools import islice

import pytest

from interlock_client.v1 import prompts_pb2 as pb
from tests.support.calls import OPTIONS, SOON, ack, answer, cancel, last, refused, sql, watch
from tests.support.server import until


@pytest.fixture
def server(headless_server):
    return headless_server


@pytest.mark.parametrize("choice", ["done", "failed"])
def test_the_agent_gets_the_choice_and_the_comment(server, session_id, choice):
    stream = ack(server, session_id)
    first = next(stream)
    assert (first.state, first.choice) == (pb.PROMPT_STATE_PENDING, "")

    answer(server, first.prompt_id, choice, "see the browser")

    result = last(stream)
    assert (result.prompt_id, result.state) == (first.prompt_id, pb.PROMPT_STATE_ANSWERED)
    assert (result.choice, result.comment) == (choice, "see the browser")


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_options_keep_their_order_and_default_to_secondary(server, session_id, count):
    kinds = [
        pb.OPTION_KIND_UNSPECIFIED,
        pb.OPTION_KIND_CANCEL,
        pb.OPTION_KIND_PRIMARY,
        pb.OPTION_KIND_SECONDARY,
    ]
    options = [
        pb.AckOption(id=id, label=id.upper(), kind=kind) for id, kind in zip("zyxw", kinds, strict=True)
    ]

    prompt = answer(server, next(ack(server, session_id, options=options[:count])).prompt_id, "z")

    options[0].kind = pb.OPTION_KIND_SECONDARY
    assert list(prompt.ack.options) == options[:count]
    assert prompt.deadline.ToMilliseconds() - prompt.created_at.ToMilliseconds() == 15 * 60_000


def test_it_waits_with_no_reviewer_and_sends_heartbeats(server, session_id):
    beats = list(islice(ack(server, session_id), 3))
    assert {(beat.prompt_id, beat.state) for beat in beats} == {(beats[0].prompt_id, pb.PROMPT_STATE_PENDING)}


def test_a_timeout_differs_from_an_option_named_timeout(server, session_id):
    options = [{"id": "timeout", "label": "The site timed out"}]
    chosen = ack(server, session_id, options=options)
    answer(server, next(chosen).prompt_id, "timeout")

    results = last(chosen), last(ack(server, session_id, options=options, timeout=SOON))

    assert [result.state for result in results] == [pb.PROMPT_STATE_ANSWERED, pb.PROMPT_STATE_TIMED_OUT]
    assert [result.choice for result in results] == ["timeout", "timeout"]


def test_the_deadline_holds_with_no_stream_open(server, session_id):
    stream = ack(server, session_id, timeout=SOON)
    prompt_id = next(stream).prompt_id
    stream.cancel()

    until(
        lambda: (
            sql(server.database, f"SELECT state FROM prompts WHERE id = '{prompt_id}'") == [("timed_out",)]
        )
    )

    with refused("FAILED_PRECONDITION", "ALREADY_ENDED", "timed out"):
        answer(server, prompt_id, "done")


def test_a_wrong_or_second_answer_is_refused(server, session_id):
    stream = ack(server, session_id)
    prompt_id = next(stream).prompt_id
    for choice in ("approve", "Done", "timeout"):
        with refused("INVALID_ARGUMENT", "INVALID_CHOICE", "`done` or `failed`"):
            answer(server, prompt_id, choice)
    answer(server, prompt_id, "failed")
    with refused("FAILED_PRECONDITION", "ALREADY_ENDED"):
        answer(server, prompt_id, "done")
    with refused("NOT_FOUND", "NOT_FOUND"):
        answer(server, "p-none", "done")
    assert last(stream).choice == "failed"


def test_a_dropped_stream_changes_nothing_and_its_request_id_re_attaches(server, session_id):
    dropped = ack(server, session_id, request_id="r")
    prompt_id = next(dropped).prompt_id
    dropped.cancel()
    streams = [ack(server, session_id, request_id="r") for _ in range(2)]
    assert [next(stream).prompt_id for stream in streams] == [prompt_id] * 2

    answer(server, prompt_id, "done")

    assert [last(stream).choice for stream in streams] == ["done"] * 2
    assert [reply.choice for reply in ack(server, session_id, request_id="r")] == ["done"]


@pytest.mark.parametrize("change", [{"prompt": "Another?"}, {"options": OPTIONS[::-1]}])
def test_a_request_id_cannot_take_other_content(server, session_id, change):
    next(ack(server, session_id, request_id="r"))
    with refused("ALREADY_EXISTS", "ID_REUSED"):
        next(ack(server, session_id, request_id="r", **change))


def test_an_answer_reaches_only_its_own_call(server, session_id):
    requests = [(session_id, "r"), (f"{session_id}-other", "r"), (session_id, ""), (session_id, "")]
    streams = [ack(server, session, request_id=request_id) for session, request_id in requests]
    ids = [next(stream).prompt_id for stream in streams]
    for prompt_id in reversed(ids):
        answer(server, prompt_id, "done", prompt_id)
    assert [last(stream).comment for stream in streams] == ids


def test_cancelling_ends_the_wait_and_may_be_repeated(server, session_id):
    stream = ack(server, session_id)
    prompt_id = next(stream).prompt_id
    with refused("NOT_FOUND", "NOT_FOUND"):
        cancel(server, prompt_id, "another session")

    assert cancel(server, prompt_id, session_id) == cancel(server, prompt_id) == pb.PROMPT_STATE_CANCELLED

    result = last(stream)
    assert (result.state, result.choice) == (pb.PROMPT_STATE_CANCELLED, "")


def test_a_watch_sends_the_backlog_then_a_heartbeat_then_changes_from_any_replica(replicas, session_id):
    one, two = replicas
    earlier = next(ack(one, session_id)).prompt_id
    next(ack(one, f"{session_id}-other"))
    stream = watch(two, session_id)
    assert next(stream).prompt.id == earlier
    assert not next(stream).HasField("prompt")
    changes = ((reply.prompt.id, reply.prompt.state) for reply in stream if reply.HasField("prompt"))

    later = next(ack(one, session_id)).prompt_id
    assert next(changes) == (later, pb.PROMPT_STATE_PENDING)
    answer(one, earlier, "done")
    assert next(changes) == (earlier, pb.PROMPT_STATE_ANSWERED)
    stream.cancel()


def test_a_wait_outlives_a_restart(start_server, new_database):
    server = start_server(database=new_database())
    stream = ack(server, "s", request_id="r")
    prompt_id = next(stream).prompt_id

    server.restart()

    with refused("UNAVAILABLE", ""):
        last(stream)
    stream = ack(server, "s", request_id="r")
    assert next(stream).prompt_id == prompt_id
    answer(server, prompt_id, "done")
    assert last(stream).choice == "done"


def test_labels_that_mask_alike_are_told_apart(headless_server, session_id):
    options = [{"id": "old", "label": "token=abc"}, {"id": "new", "label": "token=xyz"}]
    prompt_id = next(ack(headless_server, session_id, options=options)).prompt_id
    labels = [option.label for option in answer(headless_server, prompt_id, "new").ack.options]
    assert labels == ["token=[masked] (old)", "token=[masked] (new)"]
