"""The two cores: one for the server under test, and one for the load and Postgres."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

SERVER_CORE, *_, LOAD_CORE = 2 * sorted(os.sched_getaffinity(0))
_SPIN = "import timeit; print(min(timeit.repeat('sum(i * i for i in range(1000))', number=8000, repeat=3)))"


def on_core(core: int, *command: object) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *map(str, command)]


def describe() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"
    share = _spin(SERVER_CORE) / _spin(SERVER_CORE, LOAD_CORE)
    return (
        f"{processor}, Python {platform.python_version()}."
        f" With the load's core busy, the server's runs at {share:.0%} of its speed."
    )


def _spin(*cores: int) -> float:
    """Seconds for a fixed job on the first core. Hyperthreads of one core slow each other down."""
    jobs = [
        subprocess.Popen(on_core(core, sys.executable, "-c", _SPIN), stdout=subprocess.PIPE) for core in cores
    ]
    times = [float(job.communicate()[0]) for job in jobs]
    return times[0]
