"""Every other RPC, page and command, on a server that has just started with a million log entries."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.load import history
from benchmarks.load.bench import ENGINES, Bench
from benchmarks.load.results import Result, Timing
from interlock_client import AckOption, Client, Reviewer, Settings
from interlock_client.v1 import gates_pb2, hosts_pb2, review_pb2, sessions_pb2
from tests.support.server import INTERLOCK, Server

Operations = dict[str, Callable[[], object]]

_ROWS = 1_000_000
_REPEATS = 5
_TOO_SLOW_TO_REPEAT = 3_000
_SESSION, _GATE, _PUSH = "present", "tdd.red-first", "git push --force origin main"
_SINCE, _UNTIL = (time.time() - days * 86_400 for days in (230, 200))


def long_log(bench: Bench) -> Iterator[Result]:
    timings: dict[str, Timing] = {}
    for engine in ENGINES:
        history.fill(database := bench.new_database(engine), int(_ROWS * bench.scale))
        with bench.interlock(database, warm=False) as server:
            settings = Settings(
                address=server.address, agent_token=server.agent_token, reviewer_token=server.reviewer_token
            )
            with Client(settings) as agent, Reviewer(settings) as reviewer:
                everything = _rpcs(agent, reviewer) | _pages(server) | _commands(server)
                for work, operation in (
                    everything | {"`interlock serve`, until it listens": server.restart}
                ).items():
                    timing = timings.setdefault(work, Timing(work))
                    first = timing.first[engine] = _milliseconds(operation)
                    repeats = 1 if first > _TOO_SLOW_TO_REPEAT else _REPEATS
                    timing.usual[engine] = statistics.median(_milliseconds(operation) for _ in range(repeats))
    yield from timings.values()


def _milliseconds(operation: Callable[[], object]) -> float:
    start = time.perf_counter()
    operation()
    return 1_000 * (time.perf_counter() - start)


def _rpcs(agent: Client, reviewer: Reviewer) -> Operations:
    def approve(prompt_id: str) -> None:
        reviewer.answer(prompt_id, "approve")

    def cancel(prompt_id: str) -> None:
        agent.cancel_prompt(prompt_id)

    def depart() -> str:
        scope = sessions_pb2.SCOPE_ONCE
        reply = agent.record_departure(_SESSION, _GATE, chosen="a", why="b", cost_if_wrong="c", scope=scope)
        return reply.departure.id

    ask = partial(
        agent.request_approval, _SESSION, _PUSH, gate="git.force-push", why="a", wait_for_reviewer=True
    )
    spec = hosts_pb2.RunSpec(
        tier=hosts_pb2.RUN_TIER_WORKER, issue="a", stage="b", instruction="c", worktree="/d"
    )
    sender = hosts_pb2.Sender(origin=hosts_pb2.ORIGIN_PI_SESSION)
    rare = review_pb2.ListDecisionsRequest(gate="pack.gate-7", tier=gates_pb2.TIER_HARD, newest_first=True)
    return {
        "ListGates, on a new connection": agent.list_gates,
        "ResolveResumeMode": partial(agent.resolve_resume_mode, sender),
        "ResolveInteraction": partial(
            agent.resolve_interaction,
            hosts_pb2.ResolveInteractionRequest(platform="linux", bind_host="127.0.0.1"),
        ),
        "BuildRunArgs": partial(agent.build_run_args, spec),
        "RecordDeparture": depart,
        "UseDeparture": partial(agent.use_departure, _SESSION, _GATE),
        "RecordDeparture, CloseDeparture": lambda: reviewer.close_departure(depart()),
        "GetSession": partial(agent.get_session, _SESSION),
        "UpdateSession": partial(agent.update_session, _SESSION, phase=sessions_pb2.PHASE_PLANNING),
        "AuthorizeCommand, AnswerPrompt, spend": partial(
            agent.authorize, _SESSION, _PUSH, wait_for_reviewer=True, on_pending=approve
        ),
        "RequestApproval, AnswerPrompt, RevokeApproval": lambda: reviewer.revoke_approval(
            ask(on_pending=approve).prompt_id
        ),
        "AwaitUserAck, CancelPrompt": partial(
            agent.await_user_ack, _SESSION, "a", [AckOption(id="a", label="A")], on_pending=cancel
        ),
        "WatchPrompts, the backlog": reviewer.pending,
        "ListSessions": lambda: next(reviewer.sessions()),
        "ListDecisions, 100 of a session": lambda: reviewer.decisions_page(
            review_pb2.ListDecisionsRequest(session_id="past-5")
        ),
        "ListDecisions, 100 of a gate and tier": partial(reviewer.decisions_page, rare),
    }


def _pages(server: Server) -> Operations:
    origin, opener = f"http://{server.http}", build_opener(ProxyHandler({}))
    headers = {"Content-Type": "application/json", "Origin": origin}

    def fetch(path: str, body: bytes | None = None) -> bytes:
        with opener.open(Request(origin + path, body, headers)) as reply:
            return bytes(reply.read())

    key = json.loads(fetch("/api/sign-in", json.dumps({"token": server.reviewer_token}).encode()))["key"]
    headers["Authorization"] = f"Bearer {key}"
    month = f"gate=pack.gate-7&tier=hard&since={_SINCE}&until={_UNTIL}"
    paths = {
        "The inbox page": "/",
        "The sessions page": "/api/sessions",
        "The history page": "/api/history",
        "The history page, filtered to a gate, tier and month": f"/api/history?{month}",
        "The history page, searched for a word that no entry has": "/api/history?search=zebra",
        "The standing approvals page": "/api/standing",
        "The snapshots page": "/api/snapshots",
        "The history chart": "/api/counts",
        "The history chart, filtered likewise": f"/api/counts?{month}",
        "`/metrics`": "/metrics",
    }
    return {work: partial(fetch, path) for work, path in paths.items()}


def _commands(server: Server) -> Operations:
    """With no reviewer token, `log` and `status` open the database themselves, which is their slower way."""

    def run(line: str) -> None:
        env = server.env | ({} if line.startswith("review") else {"INTERLOCK_REVIEWER_TOKEN": ""})
        subprocess.run(
            [INTERLOCK, *line.split()], env=env, cwd=server.folder, stdout=subprocess.DEVNULL, check=True
        )

    lines = ("--help", "health", "check ls", "review --list", "token list", "status", "log -n 50")
    whole_log = ("log export docs --session past-5", "log verify")
    return {f"`interlock {line}`": partial(run, line) for line in (*lines, *whole_log)}
