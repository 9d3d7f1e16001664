"""The store and the use cases in this process, on both engines."""

import asyncio
from contextlib import aclosing
from datetime import date
from types import NoneType

import msgspec
import pytest
from sqlalchemy.exc import IntegrityError

from interlock.app import lifecycle
from interlock.app.credentials import ANONYMOUS, Principal, Role
from interlock.app.log import LogFilter
from interlock.app.prompts import AckRequest
from interlock.app.service import Interlock
from interlock.app.sessions import SessionChange, claim
from interlock.app.waiting import Wait
from interlock.model.decisions import Decision, DecisionKind
from interlock.model.errors import InterlockError, Reason
from interlock.model.gates import Tier
from interlock.model.prompts import AckOption, PromptState
from interlock.policy.loader import load_policy
from interlock.present.questions import ack_question
from interlock.store import chain, decisions, run_ids, tables
from interlock.store.store import Store
from tests.support.calls import sql

DAY = 86_400.0
REVIEWER = Principal("lead", Role.REVIEWER)
ACK = AckRequest(session_id="s", prompt="Done?", options=[AckOption("done", "Done")])


@pytest.fixture
async def store(new_database):
    url = new_database()
    async with Store.open(url) as store:
        store.url = url
        yield store


@pytest.fixture
async def service(store):
    async with Interlock.run(store, load_policy(), heartbeat=0.05) as service:
        yield service


async def append(store, *entries):
    """Each entry is a time, a session, a gate and a tier."""

    def work(tx):
        for tx.now, session_id, gate, tier in entries:
            text = dict.fromkeys(("default", "chosen", "why", "cost_if_wrong", "policy_revision"), "é")
            kind = DecisionKind.DEPARTURE
            decisions.append(tx, [Decision(kind=kind, session_id=session_id, gate=gate, tier=tier, **text)])

    await store.write(work)


async def test_commits_are_synchronous(store):
    is_sqlite = store.database.file is not None
    query = "PRAGMA synchronous" if is_sqlite else "SHOW synchronous_commit"
    setting = await store.write(lambda tx: tx.connection.exec_driver_sql(query).scalar())
    assert setting == (2 if is_sqlite else "on")


async def test_a_transaction_reads_what_it_has_written(store):
    def work(tx):
        tx.insert(tables.run_ids, [("a", "first")])
        tx.update(tables.run_ids, "a", {"claimant": "second"})
        return run_ids.claim(tx, "a", "third")

    assert await store.write(work) == "second"


async def test_a_write_that_the_database_refuses_fails_only_its_own_call(store):
    def add(tx, name):
        tx.insert(tables.run_ids, [(name, "me")])

    results = await asyncio.gather(*(store.write(add, name) for name in "aab"), return_exceptions=True)

    assert [type(result) for result in results] == [NoneType, IntegrityError, NoneType]
    assert sql(store.url, "SELECT id FROM run_ids ORDER BY id") == [("a",), ("b",)]


@pytest.mark.parametrize("error", [InterlockError(Reason.NOT_FOUND, "no"), ZeroDivisionError()])
async def test_a_call_that_fails_leaves_nothing_and_spares_the_rest_of_its_commit(store, error):
    def take(tx, name):
        run_ids.claim(tx, name, "me")
        if name == "b":
            raise error
        return name

    results = await asyncio.gather(*(store.write(take, name) for name in "abc"), return_exceptions=True)

    assert results == ["a", error, "c"]
    assert sql(store.url, "SELECT id FROM run_ids ORDER BY id") == [("a",), ("c",)]


@pytest.mark.parametrize("guarded", [True, False])
async def test_an_answer_just_before_the_wait_begins_is_not_missed(service, monkeypatch, guarded):
    if not guarded:
        next_state = Wait.next_state

        def trusting(wait, prompt):
            return next_state(wait, msgspec.structs.replace(prompt, version=1 << 60))

        monkeypatch.setattr(Wait, "next_state", trusting)
    async with (
        aclosing(service.prompts.await_ack(ANONYMOUS, ACK)) as wait,
        aclosing(service.prompts.watch()) as watch,
    ):
        await anext(watch)
        await service.prompts.answer(REVIEWER, (await anext(wait)).id, "done")
        while not (seen := await anext(watch)) or seen.state is PromptState.PENDING:
            pass
        assert (await anext(wait)).state is (PromptState.ANSWERED if guarded else PromptState.PENDING)
    assert service.open_waits == 0


async def test_pending_prompts_are_capped_for_each_session(store):
    def ask(tx, session_id):
        return lifecycle.ask(tx, session_id, ack_question(ACK.prompt, ACK.options), 60)

    asks = [store.write(ask, "s") for _ in range(lifecycle.MAX_PENDING + 1)]
    *asked, excess, other = await asyncio.gather(*asks, store.write(ask, "other"), return_exceptions=True)

    assert {prompt.state for prompt in (*asked, other)} == {PromptState.PENDING}
    assert excess.reason is Reason.LIMIT_REACHED


async def test_the_log_filters_and_pages_both_ways(store, service):
    await append(
        store,
        (10 * DAY, "a", "x.one", Tier.SOFT),
        (11 * DAY - 0.001, "b", "x.one:q", Tier.SOFT),
        (11 * DAY, "a", "x.two", Tier.HARD),
        (10 * DAY + 5, "a", "x.one", Tier.HARD),  # from a replica whose clock is behind
        (12.75 * DAY, "a", "x.one-more", Tier.SOFT),
    )

    async def positions(where, newest_first):
        found, token = [], ""
        while True:
            page = await service.log.page(where, 2, token, newest_first=newest_first)
            found += [entry.position for entry in page.decisions]
            if not (token := page.next_page_token):
                return found

    for filters, expected in [
        ({}, [1, 2, 3, 4, 5]),
        ({"session_id": "a"}, [1, 3, 4, 5]),
        ({"gate": "x.one"}, [1, 2, 4]),
        ({"gate": "x.one:q"}, [2]),
        ({"gate": "x.none"}, []),
        ({"tier": Tier.HARD}, [3, 4]),
        ({"session_id": "a", "gate": "x.one", "tier": Tier.SOFT}, [1]),
        ({"since": 11 * DAY}, [3, 5]),
        ({"until": 11 * DAY}, [1, 2, 4]),
        ({"since": 10 * DAY + 1, "until": 11 * DAY + 1}, [2, 3, 4]),
    ]:
        assert await positions(LogFilter(**filters), False) == expected, filters
        assert await positions(LogFilter(**filters), True) == expected[::-1], filters

    async def counts(**filters):
        return [(c.day, c.gate, c.entries) for c in await service.log.daily_counts(LogFilter(**filters))]

    later = [(date(1970, 1, 12), "x.two", 1), (date(1970, 1, 13), "x.one-more", 1)]
    assert await counts() == [(date(1970, 1, 11), "x.one", 3), *later]
    assert await counts(session_id="a") == [(date(1970, 1, 11), "x.one", 2), *later]
    assert await counts(since=11 * DAY) == await counts(session_id="a", since=11 * DAY) == later
    token = (await service.log.page(LogFilter(), 1)).next_page_token
    with pytest.raises(InterlockError, match="these filters"):
        await service.log.page(LogFilter(session_id="a"), 1, token)


@pytest.mark.parametrize(
    ("tampering", "sound", "problem"),
    [
        ("UPDATE decisions SET why = 'better' WHERE position = 2", 1, "entry 2 has been altered"),
        ("UPDATE decisions SET recorded_at = 1.5 WHERE position = 3", 2, "entry 3 has been altered"),
        ("UPDATE decisions SET base_gate = 'x.hidden' WHERE position = 1", 0, "entry 1 has been altered"),
        ("DELETE FROM decisions WHERE position = 2", 1, "entry 2 is missing"),
        ("DELETE FROM decisions WHERE position = 3", 2, "entry 3 is missing"),
    ],
)
async def test_the_log_refuses_changes_and_shows_those_that_are_forced(store, tampering, sound, problem):
    await append(store, *[(DAY, "s", "x.one", Tier.SOFT)] * 3)
    with pytest.raises(Exception, match="append-only"):
        sql(store.url, tampering)
    intact = await store.read(chain.verify)
    assert (intact.entries, intact.problem) == (3, "")

    if store.database.file:
        sql(store.url, "DROP TRIGGER decisions_no_update", "DROP TRIGGER decisions_no_delete", tampering)
    else:
        sql(store.url, "DROP TRIGGER decisions_append_only ON decisions", tampering)

    broken = await store.read(chain.verify)
    assert (broken.entries, broken.problem) == (sound, problem)


async def test_sessions_are_paged_newest_first(store, service):
    await store.write(lambda tx: [claim(tx, ANONYMOUS, name) for name in "abc"])
    await service.sessions.update(ANONYMOUS, "later", SessionChange())
    first, token = await service.sessions.page(page_size=2)
    second, end = await service.sessions.page(page_size=2, page_token=token)
    assert ([view.session.id for view in first + second], end) == (["later", "c", "b", "a"], "")
