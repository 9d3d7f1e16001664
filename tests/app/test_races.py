"""Races between two real servers on one database. Each is also run without its guard, and must then fail."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import grpc
import pytest

from interlock_client.v1 import prompts_pb2 as pb
from tests.support import calls
from tests.support.server import replica_pair
from tests.support.unguarded import FULL, without, write_lock

pytestmark = pytest.mark.timeout(3_600 if FULL else 300)

CALLERS = 16
ROUNDS = 1_000 if FULL else 25
ROUNDS_TO_FAIL = 1_000
"""At most: an unguarded race stops at its first fault."""


@pytest.fixture(scope="module")
def unlocked(new_database, tmp_path_factory):
    database = new_database()
    calls.migrate(database)
    with replica_pair(tmp_path_factory.mktemp("unlocked"), database, program=without(write_lock)) as pair:
        yield pair


@pytest.fixture(scope="module")
def together():
    """Runs calls at the same moment, and gives each one's result or error."""
    with ThreadPoolExecutor(CALLERS) as pool:

        def run(work):
            start = Barrier(len(work))

            def outcome(call):
                start.wait()
                try:
                    return call()
                except grpc.RpcError as error:
                    return error

            return list(pool.map(outcome, work))

        yield run


def spend_one_approval(pair, together, session):
    calls.grant(pair[0], session)
    results = together(
        [partial(calls.decide, pair[n % 2], session, tool_call_id=str(n)) for n in range(CALLERS)]
    )
    uses = sum(getattr(result, "allowed", False) for result in results)
    assert uses == 1, f"{uses} uses"
    return results


def spend_one_departure(pair, together, session):
    calls.depart(pair[0], session, scope="SCOPE_ONCE")
    results = together(
        [partial(calls.use, pair[n % 2], session, tool_call_id=str(n)) for n in range(CALLERS)]
    )
    uses = sum(isinstance(result, str) and result != "" for result in results)
    assert uses == 1, f"{uses} uses"
    return results


def ask_once(pair, together, session):
    results = together(
        [partial(calls.decide, pair[n % 2], session, tool_call_id=str(n)) for n in range(CALLERS)]
    )
    prompts = {result.prompt_id for result in results if not isinstance(result, grpc.RpcError)}
    assert len(prompts) == 1, f"{len(prompts)} prompts"
    return results


def end_once(pair, together, session):
    prompt_id = next(calls.ack(pair[0], session)).prompt_id
    results = together(
        [partial(calls.answer, pair[0], prompt_id, "done"), partial(calls.cancel, pair[1], prompt_id)]
    )
    endings = Counter([isinstance(results[0], pb.Prompt), results[1] == pb.PROMPT_STATE_CANCELLED])[True]
    assert endings == 1, f"{endings} endings"
    return results[1:]


def keep_one_log(pair, together, session):
    """A reader follows the log while both servers append to it."""
    token = calls.page(pair[0], session_id=session).resume_token
    read = partial(calls.page, pair[0], session_id=session, page_token=token)
    during, *results = together(
        [read, *(partial(calls.depart, pair[n % 2], session) for n in range(CALLERS - 1))]
    )
    after = calls.page(pair[1], session_id=session, page_token=during.resume_token)
    entries = len({entry.position for entry in (*during.decisions, *after.decisions)})
    assert entries == len(results), f"{entries} entries"
    return results


RACES = [spend_one_approval, spend_one_departure, ask_once, end_once, keep_one_log]


def run(race, pair, together, session_id, rounds):
    for number in range(rounds):
        calls.update(pair[0], f"{session_id}-{number}")
        yield from race(pair, together, f"{session_id}-{number}")


@pytest.mark.parametrize("race", RACES)
def test_it_holds(race, replicas, together, session_id):
    results = run(race, replicas, together, session_id, ROUNDS)
    assert [result for result in results if isinstance(result, grpc.RpcError)] == []


@pytest.mark.parametrize("race", RACES)
def test_it_fails_without_the_write_lock(race, unlocked, together, session_id):
    # An earlier race may have left the log's head behind its entries.
    calls.sql(
        unlocked[0].database, "UPDATE head SET position = (SELECT count(*) * 2 + 1 FROM decisions) + position"
    )
    with pytest.raises(AssertionError, match=r"^\d+ (uses|prompts|endings|entries)"):
        list(run(race, unlocked, together, session_id, ROUNDS_TO_FAIL))
