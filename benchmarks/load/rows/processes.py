"""What runs as a whole process each time: the hook, and the command line."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.load.bench import ENGINES, Bench
from benchmarks.load.results import Comparison, Result, Target
from interlock.agents.settings.layout import HOOK_COMMAND
from tests.support import calls
from tests.support.server import INTERLOCK

_RUNS_PER_SECOND = 20
_LOGGED_ENTRIES = 200

Program = Sequence[str]


def hook(bench: Bench) -> Iterator[Result]:
    project, runs = bench.new_folder(), int(bench.seconds * _RUNS_PER_SECOND) + 1
    file = {"file_path": str(project / "app.py")}
    calls_by_tool = {
        "Bash": [{"command": command} for command in bench.ordinary_commands[:runs]],
        "Read": [file] * runs,
        "Edit": [file | {"old_string": "total = price", "new_string": "total = price * count"}] * runs,
        "Write": [file | {"content": "total = price * count\n" * 200}] * runs,
    }
    programs = [
        [*HOOK_COMMAND, "claude"],
        [sys.executable, "-c", ""],
        [sys.executable, "-IS", "-c", ""],
        ["node", str(bench.node_project / "node_modules/.bin/cc-safety-net"), "hook", "--coding-cli"],
    ]
    with bench.interlock() as server:
        env = bench.env | {"INTERLOCK_HTTP": server.http}
        for tool, inputs in calls_by_tool.items():
            events = [_event(tool, each, project) for each in inputs]
            ours, python, bare_python, peer = _median_times(programs, events, env, project)
            work = f"The hook, for {tool}"
            yield Comparison(work, ours, "an empty Python start", python, "ms", Target(must=1))
            if tool == "Bash":
                yield Comparison(work, ours, "the same, with `-IS`", bare_python, "ms", Target())
                yield Comparison(work, ours, "cc-safety-net's hook", peer, "ms", Target(5, 8))


def command_line(bench: Bench) -> Iterator[Result]:
    for engine in ENGINES:
        works = {line: f"`interlock {line}` on {engine}" for line in ("status", "log")}
        if engine == "SQLite":  # An undo opens no database.
            works["undo --list"] = "`interlock undo --list`"
        with bench.interlock(bench.new_database(engine)) as server:
            for _ in range(_LOGGED_ENTRIES):
                calls.depart(server, "present")
            # With no token set, as on a laptop, the commands open the database themselves.
            env = bench.env | {
                "INTERLOCK_STATE_DIR": str(server.state_dir),
                "INTERLOCK_DATABASE": server.database,
                "INTERLOCK_REVIEWER_TOKEN": "",
            }
            programs = [[INTERLOCK, *line.split()] for line in ("--help", *works)]
            no_input = [b""] * (int(bench.seconds * _RUNS_PER_SECOND) // len(programs) + 1)
            usage, *others = _median_times(programs, no_input, env, server.folder)
        for work, took in zip(works.values(), others, strict=True):
            yield Comparison(work, took, "`interlock --help`", usage, "ms", Target(2, 1.3, is_ceiling=True))


def _median_times(
    programs: Sequence[Program], inputs: Sequence[bytes], env: Mapping[str, str], cwd: Path
) -> list[float]:
    """In milliseconds. The programs take turns on each input."""

    def milliseconds(program: Program, text: bytes) -> float:
        start = time.perf_counter()
        subprocess.run(program, input=text, env=env, cwd=cwd, capture_output=True, check=True)
        return 1_000 * (time.perf_counter() - start)

    times = [[milliseconds(program, text) for program in programs] for text in inputs]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def _event(tool: str, tool_input: Mapping[str, str], project: Path) -> bytes:
    call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": "call"}
    event = {"hook_event_name": "PreToolUse", "session_id": "load", "cwd": str(project), **call}
    return json.dumps(event).encode()
