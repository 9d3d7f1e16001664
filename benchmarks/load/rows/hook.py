"""The hook, as a whole process that an agent starts for each command."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.load.bench import Bench
from benchmarks.load.results import Comparison, Result, Target
from interlock.agents.settings.layout import HOOK_COMMAND
from interlock.model.evaluation import Verdict
from interlock.policy.evaluate import classify
from interlock.policy.loader import load_policy

_RUNS_PER_SECOND = 20


def hook(bench: Bench) -> Iterator[Result]:
    project, policy = bench.new_folder(), load_policy()
    # Any other command would wait for a human.
    ordinary = (
        each for each in bench.commands if classify(policy, each, str(project)).verdict is Verdict.ALLOW
    )
    programs = [
        [*HOOK_COMMAND, "claude"],
        [str(Path(sys.executable).with_name("interlock-hook")), "claude"],
        ["node", str(bench.node_project / "node_modules/.bin/cc-safety-net"), "hook", "--coding-cli"],
    ]
    with bench.interlock() as server:
        env = bench.env | {"INTERLOCK_HTTP": server.http}

        def milliseconds(program: list[str], event: bytes) -> float:
            start = time.perf_counter()
            subprocess.run(program, input=event, env=env, cwd=project, capture_output=True, check=True)
            return 1_000 * (time.perf_counter() - start)

        events = [_event(next(ordinary), project) for _ in range(int(bench.seconds * _RUNS_PER_SECOND) + 1)]
        times = [[milliseconds(program, event) for program in programs] for event in events]
    installed, by_name, theirs = map(statistics.median, zip(*times, strict=True))
    for work, ours in (
        ("The hook, as `interlock install` writes it", installed),
        ("`interlock-hook`", by_name),
    ):
        yield Comparison(work, ours, "cc-safety-net's hook", theirs, "ms", Target(5, 8))


def _event(command: str, project: Path) -> bytes:
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call"}
    return json.dumps(
        {"hook_event_name": "PreToolUse", "session_id": "load", "cwd": str(project), **call}
    ).encode()
