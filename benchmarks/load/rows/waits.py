"""Waiting for humans: what open waits cost, and how soon an answer arrives."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import psutil

from benchmarks.load.bench import ENGINES, HERE, Bench
from benchmarks.load.machine import SERVER_CORE, on_core
from benchmarks.load.results import Comparison, Latency, Result, Target
from benchmarks.load.rows.classify import STEADY_RATE

_WAITS = 10_000
_HEARTBEAT = 10


def waits(bench: Bench) -> Iterator[Result]:
    count = max(100, int(round(_WAITS * bench.scale, -2)))
    with bench.empty_server() as empty, _holding(bench, empty.address, count):
        floor = _megabytes(empty.process)
    for engine in ENGINES:
        with bench.interlock(bench.new_database(engine)) as server:
            # A whole interval, so that every wait's heartbeat falls within it.
            steady = partial(bench.drive, "classify", server.address, _HEARTBEAT, rate=STEADY_RATE)
            idle = steady()
            with _holding(bench, server.address, count):
                busy = steady()
                memory = _megabytes(server.process)
        work = f"{count:,} open waits on {engine}"
        yield Comparison(
            f"{work}, memory", memory, "empty streams", floor, "MB", Target(1.5, 1.2, is_ceiling=True)
        )
        yield Comparison(
            f"{work}, classify p99", busy.ms(99), "no waits", idle.ms(99), "ms", Target(2, is_ceiling=True)
        )


def wake(bench: Bench) -> Iterator[Result]:
    database, seconds = bench.new_database("Postgres"), 2 * bench.seconds
    bare = on_core(SERVER_CORE, sys.executable, HERE / "peers/bare_notify.py", database, seconds)
    with bench.interlock(database) as one, bench.interlock(database) as two:
        ours, theirs = bench.in_turns(
            partial(bench.drive, "wake", one.address, seconds, other=two.address),
            partial(bench.sample, *bare),
            by=lambda sample: sample.ms(99),
        )
    work, peer = "Answer to wake, across replicas", "bare commit and NOTIFY"
    yield Comparison(f"{work}, p99", ours.ms(99), peer, theirs.ms(99), "ms", Target(5, 3, is_ceiling=True))
    yield Latency(work, "1 caller", ours, is_plotted=True)
    yield Latency("Bare commit and NOTIFY", "1 caller", theirs)


@contextmanager
def _holding(bench: Bench, address: str, count: int) -> Iterator[None]:
    command = [str(bench.go_driver), "-work=hold", f"-address={address}", f"-callers={count}"]
    with subprocess.Popen(command, env=bench.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout
        assert holder.stdout.readline(), "the waits could not be opened"
        yield
        assert holder.poll() is None, "a wait has ended"


def _megabytes(server: subprocess.Popen[bytes] | None) -> float:
    """Resident memory, with that of any helper process."""
    assert server
    process = psutil.Process(server.pid)
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6
