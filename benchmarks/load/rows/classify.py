"""Classifying: in batches, one by one, through each client, and beside slow work."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.load.bench import CWD, HERE, Bench
from benchmarks.load.machine import SERVER_CORE, on_core
from benchmarks.load.results import Comparison, Latency, Result, Sample, Target
from interlock_client.v1.policy_pb2 import ClassifyCommandRequest, ClassifyCommandsRequest, ListGatesRequest
from tests.support.server import Server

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


def first_pass(bench: Bench) -> Iterator[Result]:
    """One caller sends every command to a server that has seen none, and then sends them again."""
    requests = [ClassifyCommandRequest(command=command, cwd=CWD) for command in bench.commands]
    chunks = [
        ClassifyCommandsRequest(requests=requests[at : at + BATCH]) for at in range(0, len(requests), BATCH)
    ]

    def rate(server: Server) -> float:
        began = time.perf_counter()
        for chunk in chunks:
            server.agent.ClassifyCommands(chunk)
        return len(requests) / (time.perf_counter() - began)

    first, later = [], []
    for _ in range(bench.rounds):
        with bench.interlock(warm=False) as server:
            server.agent.ListGates(ListGatesRequest())
            first.append(rate(server))
            later.append(statistics.median(rate(server) for _ in range(bench.rounds)))
    cold, warm = statistics.median(first), statistics.median(later)
    yield Comparison("A new server's first pass", cold, "its warm rate", warm, "commands/s", Target(0.9))


def unary(bench: Bench) -> Iterator[Result]:
    with (
        bench.interlock() as server,
        bench.empty_server() as empty,
        bench.empty_server("--tuned") as tuned,
        bench.opa() as opa,
    ):
        ordinary = bench.as_file(bench.ordinary_commands)
        runs = {
            "`ClassifyCommand`": partial(bench.drive, "classify", server.address),
            "`AuthorizeCommand`": partial(bench.drive, "authorize", server.address, corpus=ordinary),
            "`AuthorizeTool`": partial(bench.drive, "authorize-tool", server.address),
            "Empty handler": partial(bench.drive, "classify", empty.address),
            "OPA": partial(bench.drive, "opa", opa.address),
        }
        at_most = partial(bench.drive, "classify", tuned.address)
        peaks = bench.in_turns(*(partial(run, callers=CALLERS) for run in (*runs.values(), at_most)))
        ours, commands, tools, nothing, regexes, ceiling = (peak.rate for peak in peaks)
        yield Comparison("`ClassifyCommand`", ours, "empty handler", nothing, "calls/s", Target(must=0.75))
        yield Comparison("`ClassifyCommand`", ours, "the same, tuned", ceiling, "calls/s", Target())
        yield Comparison("`ClassifyCommand`", ours, "OPA, five regexes", regexes, "calls/s", Target())
        for work, peak in (
            ("An ordinary `AuthorizeCommand`", commands),
            ("An ordinary `AuthorizeTool`", tools),
        ):
            yield Comparison(work, peak, "empty handler", nothing, "calls/s", Target(0.6, 0.75))
        rate = int(round(min(peak.rate for peak in peaks) / 2, -2))
        samples = bench.in_turns(*(partial(run, rate=rate) for run in runs.values()), by=lambda s: s.ms(99))
        for work, sample in zip(runs, samples, strict=True):
            yield Latency(work, f"{rate:,}/s", sample, is_plotted=True)


def clients(bench: Bench) -> Iterator[Result]:
    """Each client sends concurrent classifications together."""
    with bench.interlock() as server, bench.opa() as opa:

        def through(*driver: object, callers: int) -> Sample:
            return bench.sample(*driver, bench.corpus, bench.seconds, callers, server.address)

        drivers = {
            "Go": partial(bench.drive, "classify-together", server.address),
            "TypeScript": partial(through, "node", bench.node_project / "driver.mjs"),
            "Python": partial(through, sys.executable, HERE / "clients/driver.py"),
        }
        runs = (*drivers.values(), partial(bench.drive, "opa", opa.address))
        *ours, regexes = bench.in_turns(*(partial(run, callers=CALLERS) for run in runs))
        for (language, driver), peak in zip(drivers.items(), ours, strict=True):
            work = f"{CALLERS} concurrent classifications from {language}"
            yield Comparison(work, peak.rate, "OPA, five regexes", regexes.rate, "calls/s", Target(1, 2))
            yield Latency(f"A classification from {language}", "1 caller", driver(callers=1))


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
