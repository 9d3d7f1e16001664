"""The text of a file that a program runs, and the launch of one of its lines."""

from collections.abc import Mapping
from dataclasses import dataclass

from interlock.model.effects import ScriptLine
from interlock.model.facts import CannotTell, FileText, Text
from interlock.model.paths import is_within
from interlock.model.text import UNKNOWN, arg, cover, literal_arg
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import STANDARD_INPUT, Invocation, Launch, shell_argv
from interlock.readers.limits import LimitError
from interlock.readers.shell.evaluate.disk import is_own_script

_RUNNING = "tasks being run"
"""A variable that no script can name. Each line of it is a task that the present command runs under."""


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    text: str
    is_on_disk: bool
    """False for a file that the command itself writes or pipes in."""

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0] or "/"

    def line(self, number: int, text: str) -> ScriptLine | None:
        return ScriptLine(self.path, number, text.strip()) if self.is_on_disk else None


def read_source(word: str, invocation: Invocation, inspector: Inspector) -> Source | None:
    """A file as it would be when the program runs: what is on disk, and what the command has written."""
    written = invocation.read(word) or ""
    stored = "" if word in STANDARD_INPUT else _text_on_disk(word, invocation, inspector)
    if not stored:
        return Source(invocation.path(word), written, is_on_disk=False) if written else None
    return Source(invocation.path(word), stored + written, is_on_disk=True)


def _text_on_disk(word: str, invocation: Invocation, inspector: Inspector) -> str:
    if not inspector.sees_disk:
        return ""
    path = invocation.file_on_disk(literal_arg(word, invocation.argv[0].span))
    if path is None or UNKNOWN in path or not is_own_script(path, invocation.site):
        return ""
    answer = inspector.ask(FileText(str(path)))
    if isinstance(answer, CannotTell) and answer.is_past_limit:
        raise LimitError(f"it runs a file that could not be read: {answer.reason}")
    text = answer.text if isinstance(answer, Text) else None
    return (text or "").removeprefix("\ufeff").replace("\r\n", "\n")


def read_first(words: list[str], invocation: Invocation, inspector: Inspector) -> Source | None:
    """The first of several files that exists. All are asked about at once, which saves rounds."""
    sources = [read_source(word, invocation, inspector) for word in words]
    return next(filter(None, sources), None)


def folders_upward(folder: str, project: str) -> list[str]:
    """`folder` and those above it, as far as the project's root if it is in the project."""
    top = project if is_within(folder, project) else "/"
    folders = [folder]
    while folders[-1] != top and "/" in folders[-1]:
        folders.append(folders[-1].rpartition("/")[0] or "/")
    return folders


def is_running(task: str, invocation: Invocation) -> bool:
    """Whether a task has called itself. It is then not followed again."""
    return task in (invocation.env(_RUNNING) or "").split("\n")


def launch_of(
    task: str,
    script: str,
    line: ScriptLine | None,
    folder: str,
    invocation: Invocation,
    env: Mapping[str, str] | None = None,
) -> Launch:
    """The shell that runs `script` for `task`, which is any text that tells it from other tasks."""
    running = f"{invocation.env(_RUNNING) or ''}\n{task}"
    argv = shell_argv(arg(script, cover(*invocation.argv)))
    return Launch(argv, {**(env or {}), _RUNNING: running}, folder, inherits_stdin=False, script=line)
