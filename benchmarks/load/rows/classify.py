"""Classifying: in batches, one by one, through each client, and beside slow work."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.load.bench import HERE, Bench
from benchmarks.load.machine import SERVER_CORE, on_core
from benchmarks.load.results import Comparison, Latency, Result, Target

BATCH = 100
CALLERS = 64
STEADY_RATE = 1_000
_SLOW_COMMANDS = {
    "1 MB commands": "make $TARGET | tee log\n" * 45_000,
    "nested loops": "for a in {1..60}; do for b in {1..60}; do rm -r $a/$b; done; done",
}


def batches(bench: Bench) -> Iterator[Result]:
    script = bench.node_project / "check_command.mjs"
    with bench.interlock() as server, bench.opa() as opa:
        ours, regexes, library = bench.in_turns(
            partial(bench.drive, "batch", server.address, callers=8),
            partial(bench.drive, "opa-batch", opa.address, callers=8),
            partial(bench.sample, *on_core(SERVER_CORE, "node", script, bench.corpus, bench.seconds)),
        )
    work, rate = f"`ClassifyCommands`, batches of {BATCH}", ours.rate * BATCH
    yield Comparison(work, rate, "OPA, five regexes", regexes.rate * BATCH, "commands/s", Target(1, 2))
    yield Comparison(work, rate, "cc-safety-net, in-process", library.rate, "commands/s", Target(30, 50))


def unary(bench: Bench) -> Iterator[Result]:
    with (
        bench.interlock() as server,
        bench.empty_server() as empty,
        bench.empty_server("--tuned") as tuned,
        bench.opa() as opa,
    ):
        runs = {
            "`ClassifyCommand`": partial(bench.drive, "classify", server.address),
            "`AuthorizeCommand`": partial(bench.drive, "authorize", server.address),
            "Empty handler": partial(bench.drive, "classify", empty.address),
            "OPA": partial(bench.drive, "opa", opa.address),
        }
        at_most = partial(bench.drive, "classify", tuned.address)
        peaks = bench.in_turns(*(partial(run, callers=CALLERS) for run in (*runs.values(), at_most)))
        ours, authorized, nothing, regexes, ceiling = (peak.rate for peak in peaks)
        yield Comparison("`ClassifyCommand`", ours, "empty handler", nothing, "calls/s", Target(must=0.75))
        yield Comparison(
            "`ClassifyCommand`", ours, "the same, tuned as Interlock is", ceiling, "calls/s", Target()
        )
        yield Comparison("`ClassifyCommand`", ours, "OPA, five regexes", regexes, "calls/s", Target(aim=1))
        yield Comparison("`AuthorizeCommand`", authorized, "empty handler", nothing, "calls/s", Target())
        rate = int(round(min(peak.rate for peak in peaks) / 2, -2))
        samples = bench.in_turns(*(partial(run, rate=rate) for run in runs.values()), by=lambda s: s.ms(99))
        for work, sample in zip(runs, samples, strict=True):
            yield Latency(work, f"{rate:,}/s", sample, is_plotted=True)


def clients(bench: Bench) -> Iterator[Result]:
    drivers = {
        "TypeScript": ("node", bench.node_project / "driver.mjs"),
        "Python": (sys.executable, HERE / "clients/driver.py"),
    }
    with bench.interlock() as server:
        for callers, load in ((1, "1 caller"), (CALLERS, f"{CALLERS} callers")):
            yield Latency(
                "`ClassifyCommand` from Go", load, bench.drive("classify", server.address, callers=callers)
            )
            for language, driver in drivers.items():
                sample = bench.sample(*driver, bench.corpus, bench.seconds, callers, server.address)
                yield Latency(f"`ClassifyCommand` from {language}", load, sample)


def stalls(bench: Bench) -> Iterator[Result]:
    """Ordinary calls at a steady rate, while another caller keeps the server busy."""
    neighbours = {f"batches of {BATCH}": ("batch", bench.corpus)}
    for name, command in _SLOW_COMMANDS.items():
        file = bench.new_folder() / "slow.json"
        file.write_text(json.dumps([command]))
        neighbours[name] = ("classify", file)
    for name, (work, file) in neighbours.items():
        with bench.interlock() as server:
            flags = (f"-work={work}", f"-address={server.address}", f"-corpus={file}", "-duration=10m")
            with subprocess.Popen([bench.go_driver, *flags], env=bench.env) as neighbour:
                try:
                    sample = bench.drive("classify", server.address, rate=STEADY_RATE)
                    assert neighbour.poll() is None, "the other caller has failed"
                finally:
                    neighbour.kill()
        yield Latency(f"`ClassifyCommand` beside {name}", f"{STEADY_RATE:,}/s", sample)
