"""`kill -9` at random moments under load."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from interlock_client.v1.prompts_pb2 import PROMPT_STATE_APPROVED
from tests.support import calls
from tests.support.server import until
from tests.support.unguarded import FULL, commit_before_reply, without

pytestmark = pytest.mark.timeout(3_600 if FULL else 300)


def retried(call, *arguments, **fields):
    """Repeat a call until a server answers it."""

    def attempt():
        try:
            return [call(*arguments, **fields)]
        except grpc.RpcError as error:
            if calls.failure(error)[1] not in ("", "STORE_UNAVAILABLE"):
                raise
            return None

    return until(attempt, "a server to answer")[0]


def answer(server, prompt_id, choice, comment=""):
    """An answer whose reply was lost is refused when it is sent again."""
    try:
        calls.answer(server, prompt_id, choice, comment)
    except grpc.RpcError as error:
        if calls.failure(error)[1] != "ALREADY_ENDED":
            raise


class Load:
    """Each kind of work runs in a loop, and notes what the server has acknowledged."""

    def __init__(self, server):
        self.server, self.stopping, self.numbers = server, threading.Event(), itertools.count()
        self.departures, self.spent, self.waits = {}, [], []

    def loop(self, work):
        while not self.stopping.is_set():
            work(next(self.numbers))

    def depart(self, number):
        reply = retried(
            calls.depart, self.server, f"d{number // 500}", request_id=str(number), chosen=str(number)
        )
        self.departures[str(number)] = reply.markdown

    def spend(self, number):
        server, session = self.server, f"a{number}"
        prompt_id = retried(lambda: next(calls.request_approval(server, session, request_id="r"))).prompt_id
        retried(answer, server, prompt_id, "approve")
        reply = retried(calls.decide, server, session, tool_call_id="first")
        assert (reply.allowed, reply.state) == (True, PROMPT_STATE_APPROVED), "an approval was lost"
        self.spent.append(session)

    def wait(self, number):
        def attach():
            return calls.ack(self.server, f"w{number}", request_id="r")

        def finish():
            stream = attach()
            first = next(stream)
            assert first.prompt_id == prompt_id, "a prompt was lost"
            answer(self.server, prompt_id, "done", str(number))
            return calls.last([first, *stream])

        def begin():
            stream = attach()
            return next(stream).prompt_id, stream

        prompt_id, held_open = retried(begin)
        until(lambda: held_open.done() or self.stopping.is_set(), "the next kill")
        assert retried(finish).comment == str(number)
        self.waits.append(prompt_id)


def crash_repeatedly(server, kills, kinds):
    load, chance = Load(server), random.Random(4)
    with ThreadPoolExecutor(len(kinds)) as pool:
        loops = [pool.submit(load.loop, getattr(load, kind)) for kind in kinds]
        try:
            for _ in range(kills):
                before = len(load.departures)
                until(lambda before=before: len(load.departures) > before + 5, "the load to resume")
                time.sleep(chance.uniform(0, 0.3))
                server.restart()
        finally:
            load.stopping.set()
    for loop in loops:
        loop.result()
    return load


def check_the_log(server, load):
    entries = calls.decisions(server)
    assert [entry.position for entry in entries] == list(range(1, len(entries) + 1))
    stored = [(entry.chosen, entry.markdown) for entry in entries if entry.gate == "tests.weaken"]
    assert set(load.departures.items()) <= set(stored), "an acknowledged write was lost"
    assert len(stored) == len(load.departures), "a retry was stored twice"
    return [entry.session_id for entry in entries if entry.gate == "git.force-push"]


def test_nothing_acknowledged_is_lost_and_nothing_spent_revives(start_server, new_database):
    server = start_server(database=new_database())

    load = crash_repeatedly(server, 100 if FULL else 3, ["depart"] * 3 + ["spend"] * 2 + ["wait"] * 4)

    assert sorted(check_the_log(server, load)) == sorted(load.spent)
    assert not any(calls.decide(server, session, tool_call_id="second").allowed for session in load.spent)
    assert load.spent
    assert load.waits
    assert calls.verify(server.database).problem == ""
    print(f"{len(load.departures)} departures, {len(load.spent)} approvals, {len(load.waits)} waits")


def test_it_fails_if_replies_come_before_commits(start_server, new_database):
    server = start_server(database=new_database(), program=without(commit_before_reply))
    load = crash_repeatedly(server, 2, ["depart"] * 2)
    with pytest.raises(AssertionError, match="an acknowledged write was lost"):
        check_the_log(server.restart(), load)
