"""The machine that a PowerShell or cmd script runs on, and the way to report what the script does there."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from interlock.model.effects import Run, ScriptLine
from interlock.model.facts import FileText, Text
from interlock.model.paths import basename, is_within, resolve
from interlock.model.text import UNKNOWN, Arg, Span, arg, escape_globs, literal_arg, with_pattern
from interlock.model.windows_paths import drive_of, from_windows, is_windows_path, spelled_like
from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation, Launch

_BELOW_HOME = {
    "userprofile": "",
    "home": "",
    "homepath": "",
    "onedrive": "/OneDrive",
    "appdata": "/AppData/Roaming",
    "localappdata": "/AppData/Local",
}
_FIXED = {
    "systemdrive": "C:",
    "systemroot": "C:/Windows",
    "windir": "C:/Windows",
    "programfiles": "C:/Program Files",
    "programfiles(x86)": "C:/Program Files (x86)",
    "programdata": "C:/ProgramData",
    "public": "C:/Users/Public",
    "comspec": "cmd.exe",
}
_RELATIVE_PATH = re.compile(rf"[\w.~/*{UNKNOWN}-]*(?:\\[\w.*{UNKNOWN}-][\w.* {UNKNOWN}-]*)+\\?|\.\.?\\")
_ARGUMENT = re.compile(r'(?:\\"|"(?:\\"|[^"])*+"?|[^\s"])++')
_QUOTE = re.compile(r'\\(")|"')
_ESCAPED_GLOB = re.compile(r"\[([][*?])\]")
_QUOTE_WIDTHS = {0: 0, 2: 1}
"""By how much longer its source is than a script that is written verbatim: how far in the script starts."""


@dataclass(frozen=True)
class Origin:
    """Where a script stands in the whole command."""

    span: Span
    offset: int | None = None
    """Where its first character is, if it is written there verbatim."""
    script: ScriptLine | None = None
    """The line on disk that it comes from or, with `text`, the file that it is."""
    text: str = ""

    @classmethod
    def of(cls, word: Arg, script: ScriptLine | None) -> Origin:
        start, end = word.span
        quote = None if script or UNKNOWN in word else _QUOTE_WIDTHS.get(end - start - len(word))
        return cls(word.span, None if quote is None else start + quote, script)

    def place(self, span: Span) -> Span:
        if self.offset is None:
            return self.span
        return min(self.offset + span[0], self.span[1]), min(self.offset + span[1], self.span[1])

    def line_at(self, position: int) -> ScriptLine | None:
        if not (self.script and self.text):
            return self.script
        number = bisect_right(self._line_starts, position)
        start, end = self._line_starts[number - 1 : number + 1]
        return ScriptLine(self.script.path, number, self.text[start:end].strip())

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text)), len(self.text) + 2]


class Host:
    def __init__(self, follower: Follower, project: str, home: str, script: ScriptLine | None = None) -> None:
        self._follower = follower
        self._project = project
        self._is_remote = False
        self.budget = follower.budget
        self.home = home
        self.temp = f"{home}/AppData/Local/Temp" if drive_of(home) else "/tmp"
        self.script = script
        """The line on disk that is being followed."""

    @classmethod
    def of(cls, invocation: Invocation, follower: Follower) -> Host:
        return cls(follower, invocation.site.project, invocation.site.home, invocation.step.script)

    def variable(self, name: str) -> str | None:
        """The usual value of an environment variable, named in lower case."""
        if name in _BELOW_HOME:
            return self.home + _BELOW_HOME[name]
        if name in ("temp", "tmp", "tmpdir"):
            return self.temp
        return basename(self.home) if name == "username" else _FIXED.get(name)

    def path(self, text: str, cwd: str, span: Span, is_pattern: bool = False) -> Arg:
        """The absolute path that `text` stands for. In a pattern, `[[]` is a literal bracket."""
        path = from_windows(text)
        if path == "~" or path.startswith("~/"):
            path = self.home + path[1:]
        elif text.startswith("\\") and not is_windows_path(text):
            path = drive_of(cwd) + path
        elif path[1:2] == ":" and path[0].isalpha():  # `D:name` is in that drive's own current folder.
            is_here = drive_of(cwd) == f"/mnt/{path[0].lower()}"
            path = f"{cwd if is_here else UNKNOWN}/{path[2:]}"
        path = path[:-2] if path.endswith("*.*") else path
        absolute = resolve(escape_globs(cwd) if is_pattern else cwd, path)
        if drive_of(absolute):
            absolute = spelled_like(spelled_like(absolute, self.temp), self._project)
        if is_pattern:
            return with_pattern(_ESCAPED_GLOB.sub(r"\1", absolute), absolute, span)
        return literal_arg(absolute, span)

    def as_unix(self, word: Arg) -> Arg:
        """A program's argument with slashes, if it looks like a path."""
        if word == "~" or word.startswith(("~/", "~\\")):
            return arg(self.home + from_windows(word[1:]), word.span)
        if is_windows_path(word):
            return arg(spelled_like(from_windows(word), self._project), word.span)
        if "\\" in word and _RELATIVE_PATH.fullmatch(word) and not word.startswith("\\"):
            return arg(from_windows(word), word.span)
        return word

    def launch(
        self, argv: list[Arg], cwd: str, env: Mapping[str, str | None], stdin: str | None = None
    ) -> str:
        """Report a program and all that it starts, and return what it prints."""
        name = argv[0]
        if name.lower().endswith((".cmd", ".bat")) and "/" not in name:  # As in `npm.cmd`.
            argv = [arg(name[: -len(".cmd")], name.span), *argv[1:]]
        launch = Launch(argv, env, cwd, False, stdin, is_remote=self._is_remote, script=self.script)
        return self._follower.follow(launch)

    @contextmanager
    def elsewhere(self, is_remote: bool) -> Iterator[None]:
        was_remote = self._is_remote
        self._is_remote |= is_remote
        try:
            yield
        finally:
            self._is_remote = was_remote

    def script_text(self, path: str) -> str | None:
        """The text of a script in the project, if the disk has told it."""
        if self._is_remote or UNKNOWN in path or not is_within(path, self._project):
            return None
        answer = self._follower.inspector.ask(FileText(str(path)))
        return answer.text if isinstance(answer, Text) else None

    def note(self, run: Run) -> None:
        """Keep the words of something that is no program, for masking."""
        if self.script is None:
            self._follower.inspector.note(run)

    def erases_device(self, span: Span, reason: str) -> None:
        self._follower.inspector.raise_gate("fs.device-write", span, reason, "Get-Disk")

    def unreadable(self, span: Span, reason: str) -> None:
        self._follower.inspector.unreadable(span, reason, "pwsh -File SCRIPT_FILE")


def split_arguments(line: str) -> list[str]:
    """The words that a Windows program makes of its command line."""
    return [_QUOTE.sub(r"\1", word) for word in _ARGUMENT.findall(line)]
