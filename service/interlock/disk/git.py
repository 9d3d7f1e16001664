"""Running the installed git so that it runs nothing which a repository configures, and leaves no trace.

A repository's configuration can name programs for git to run: hooks, a file system monitor, content
filters, a pager, and the transport by which a partial clone fetches what it lacks. Each is switched off
here. The rest (aliases, external diffs, text conversion, signature checks) is avoided by the callers,
which use only built-in commands and never ask for a patch or for converted content.
"""

import os
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

First = TypeVar("First")
Second = TypeVar("Second")

_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# A sidecar reads a workspace that another user owns. That is safe, since nothing in it is run.
_TRUST_ANY_OWNER = {"safe.directory": "*"}
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_MACHINE_VARIABLES = ("PATH", "TMPDIR", "DEVELOPER_DIR", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_USER_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
_READ_NO_WORK_FILES = frozenset(
    """
    cat-file diff-index diff-tree for-each-ref ls-files merge-base pack-objects rev-list rev-parse
    symbolic-ref
    """.split()
)
"""These run no content filter, so the configuration need not be read to learn which filters there are.

INVARIANT: `diff-index` is run only with `--cached`, and `ls-files` never with `--modified`.
"""
_TOO_LONG = "looking took too long"
_NO_FILTER = {"clean": "", "smudge": "", "process": "", "required": "false"}


def records(printed: bytes, end: str = "\n") -> list[str]:
    """What git printed, split at the character that ends each record."""
    return os.fsdecode(printed).split(end)[:-1]


def as_input(items: Iterable[str], end: str = "\n") -> bytes:
    """Records for git's standard input."""
    return os.fsencode("".join(item + end for item in items))


def side_by_side(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """The results of two pieces of work that mostly wait for git. Either may raise."""
    with ThreadPoolExecutor(1) as thread:
        later = thread.submit(second)
        return first(), later.result()


class GitError(Exception):
    """Git is missing, failed, or was not done in time. The message is a phrase for a reviewer."""


class Deadline:
    """The moment by which some work must be done."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def has_passed(self) -> bool:
        return time.monotonic() >= self._end

    def seconds_left(self) -> float:
        """Raises `TimeoutError` if there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise TimeoutError(_TOO_LONG)
        return left


class Job:
    """A git process that has been started."""

    def __init__(self, process: "subprocess.Popen[bytes]", name: str, deadline: Deadline) -> None:
        self.process = process
        self._name = name
        self._deadline = deadline

    def output(self, stdin: bytes = b"", may_fail: bool = False) -> bytes:
        """What it prints. With `may_fail`, status 1, by which git says "no" or "none", is no error."""
        printed, complaint = self.process.communicate(stdin)
        status = self.process.returncode
        if status == 0 or (status == 1 and may_fail):
            return printed
        if self._deadline.has_passed:
            raise GitError(_TOO_LONG)
        first_line = complaint.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"`git {self._name}` failed: {first_line.removeprefix('fatal: ')}")


class Git:
    """Git in one folder. `home` holds the user's git configuration; if empty, it is this user's."""

    def __init__(self, folder: str, deadline: Deadline, home: str = "") -> None:
        self.folder = folder
        self.deadline = deadline
        self.home = home
        self._config: dict[str, list[str]] | None = None

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, may_fail: bool = False
    ) -> bytes:
        with self.start(*args, env=env) as job:
            return job.output(stdin, may_fail)

    @contextmanager
    def start(self, *args: str, env: Mapping[str, str] | None = None) -> Iterator[Job]:
        """Start git with pipes on all three streams. It is killed if it still runs when the block ends."""
        settings = dict(_SETTINGS)
        for driver in () if args[0] in _READ_NO_WORK_FILES else self._filter_drivers():
            settings |= {f"filter.{driver}.{name}": value for name, value in _NO_FILTER.items()}
        with self._start(args, settings, env or {}) as job:
            yield job

    @property
    def config(self) -> dict[str, list[str]]:
        """Every value of every setting, in order. Sections and names are in lower case, as git gives them."""
        if self._config is None:  # Before Python 3.12, a `cached_property` would make all threads take turns.
            self._config = self._read_config()
        return self._config

    def _read_config(self) -> dict[str, list[str]]:
        with self._start(("config", "--list", "-z"), {}, {}) as job:
            entries = records(job.output(), "\0")
        config: dict[str, list[str]] = {}
        for entry in entries:
            key, has_value, value = entry.partition("\n")
            config.setdefault(key, []).append(value if has_value else "true")
        return config

    def _filter_drivers(self) -> set[str]:
        keys = (key for key in self.config if key.startswith("filter."))
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}

    @contextmanager
    def _start(
        self, args: tuple[str, ...], settings: dict[str, str], env: Mapping[str, str]
    ) -> Iterator[Job]:
        settings = _TRUST_ANY_OWNER | settings
        variables = self._inherited() | _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(settings)), **env}
        for number, (key, value) in enumerate(settings.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        argv = [self._program, "-C", self.folder, *args]
        pipe = subprocess.PIPE
        try:
            seconds = self.deadline.seconds_left()
        except TimeoutError:
            raise GitError(_TOO_LONG) from None
        with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env=variables) as process:
            # A wait with a timeout would poll, which costs as much as a short run of git.
            overdue = threading.Timer(seconds, process.kill)
            overdue.start()
            try:
                yield Job(process, args[0], self.deadline)
            finally:
                overdue.cancel()
                process.kill()

    @cached_property
    def _program(self) -> str:
        program = shutil.which("git")
        if program is None:
            raise GitError("git is not installed")
        return program

    def _inherited(self) -> dict[str, str]:
        """Variables such as `GIT_DIR` are left out, since they would point git at another repository."""
        is_own_home = self.home in ("", os.environ.get("HOME"))
        names = _MACHINE_VARIABLES + _USER_VARIABLES if is_own_home else _MACHINE_VARIABLES
        variables = {name: os.environ[name] for name in names if name in os.environ}
        if self.home:
            variables["HOME"] = self.home
        return variables
