"""Durable writes."""

from collections.abc import Iterator
from functools import partial

from benchmarks.load.bench import ENGINES, Bench
from benchmarks.load.results import Comparison, Latency, Result, Target
from benchmarks.load.rows.classify import CALLERS


def departures(bench: Bench) -> Iterator[Result]:
    for engine in ENGINES:
        with bench.interlock(bench.new_database(engine)) as server, bench.empty_server() as empty:
            ours, nothing = bench.in_turns(
                *(partial(bench.drive, "depart", each.address, callers=CALLERS) for each in (server, empty))
            )
            work = f"`RecordDeparture` on {engine}"
            yield Comparison(work, ours.rate, "empty handler", nothing.rate, "calls/s", Target(0.4, 0.6))
            rate = int(round(ours.rate / 2, -2))
            sample = bench.drive("depart", server.address, rate=rate, callers=CALLERS)
            yield Latency(work, f"{rate:,}/s", sample, is_plotted=True)
