"""What the interpreter reports, and what it can be asked to follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from interlock.model.effects import Run, ScriptLine, Step
from interlock.model.facts import Answer, Question
from interlock.model.paths import is_within, resolve
from interlock.model.text import UNKNOWN, Arg, Quoted, arg, pattern_of, with_pattern
from interlock.readers.shell.scope import Scope

ASSIGNMENT = "="
"""The program of a `Run` that stands for an assignment. Its `argv` is the name and the value."""

STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")


class WrittenFile(Struct):
    """A file that the command has written."""

    chunks: list[str]
    starts_with: Arg | None = None
    """The file on disk whose text comes before the chunks, after an append or a copy."""

    @property
    def text(self) -> str:
        return "".join(self.chunks)


Files = dict[str, WrittenFile]
"""By path."""


class Site(Struct, frozen=True):
    """Where a program runs."""

    project: str
    """The root of the request's project."""
    home: str
    """The home folder of the agent that asks."""
    is_remote: bool = False
    """Whether it is another host or a container."""
    mounts: Mapping[str, str] | None = None
    """In a new container: each mounted folder, with no slash at its end, and that folder on the host."""


def _no_answer(_: Question) -> None:
    return None


class Invocation(Struct):
    """One run of a program. A redirect is reported as a run of `>` or `<` on its file.

    It is a view of the interpreter's state, and so holds only during the call that it is passed to.
    """

    program: str
    """The name in `argv[0]`, without folder or `.exe` and in lower case, as macOS would find it."""
    argv: list[Arg]
    stdin: str | None
    """Text that is piped or typed in. None for a terminal or a file already on disk."""
    upstream: list[Arg]
    """The command that feeds this one's pipe, or that owns this redirect."""
    downstream: str
    """The program that reads its output, where a pipe names one."""
    scope: Scope
    files: Files
    site: Site
    step: Step
    ask: Callable[[Question], Answer | None] = _no_answer
    """The same as `Inspector.ask`."""
    _cwd: str = ""

    @property
    def cwd(self) -> str:
        """It is looked up on first use, since a folder with several values forks whatever reads it."""
        if not self._cwd:
            self._cwd = self.scope.scalar("PWD") or UNKNOWN
        return self._cwd

    @property
    def operands(self) -> list[str]:
        """The arguments that are not options, for a program whose options take no value."""
        return [word for word in self.argv[1:] if word == "-" or not word.startswith("-")]

    @property
    def appends(self) -> bool:
        """For a run of `>`: whether the file keeps what it holds, as with `>>` and `<>`."""
        return ">>" in self.argv[0] or self.argv[0] == "<>"

    def as_program(self, program: str) -> "Invocation":
        """The same run, taken to be one of `program`."""
        return replace(self, program=program)

    def run(self) -> Run:
        """This invocation as an effect, which outlives the interpreter's state."""
        scope, env = self.scope, {}
        for name in scope.exported:
            choices = scope.choices(name)
            if any(choices) and scope.is_exported(name):
                env[name] = choices[0][0] if len(choices) == 1 and choices[0] else UNKNOWN
        return Run(self.program, self.argv, self.cwd, self.step, self.stdin, env)

    def env(self, name: str) -> str | None:
        """A variable that the command itself puts in the program's environment."""
        scope = self.scope
        if name not in scope.exported or not scope.is_exported(name):
            return None
        value = scope.get(name)
        return value[0] if value else None

    def local_path(self, word: str) -> str:
        """The absolute path that `word` is to the program itself."""
        return resolve(self._base(word), word)

    def path(self, word: str) -> str:
        """The absolute path that `word` is on the host. What a new container does not mount is scratch."""
        path = resolve(self._base(word), word)
        mounts = self.site.mounts
        if mounts is None or not path.startswith("/") or path.startswith("/dev/"):
            return path
        for inside, source in sorted(mounts.items(), reverse=True):
            if is_within(path, inside):
                return resolve(source, "." + path.removeprefix(inside))
            if is_within(inside, path.rstrip("*")):
                return source
        return "/tmp/(container)" + path

    def file(self, word: Arg) -> Arg:
        """`path(word)` as a word, which keeps its span and knows which of its glob characters are quoted."""
        if self.site.mounts is not None:
            return arg(self.path(word), word.span)
        base = self._base(word)
        path = resolve(base, word)
        if not isinstance(word, Quoted) and not isinstance(base, Quoted):
            return arg(path, word.span)
        return with_pattern(path, resolve(pattern_of(base), pattern_of(word)), word.span)

    def _base(self, word: str) -> str:
        """The folder to resolve `word` in. An absolute path needs no `cwd`, which may have several values."""
        return self.site.project if word.startswith("/") else self.cwd

    def read(self, word: str) -> str | None:
        """The text of a file, if the command itself supplies it."""
        if word in STANDARD_INPUT:
            return self.stdin
        written = self.files.get(self.path(word)) if self.files else None
        return written.text if written and written.chunks else None

    def file_on_disk(self, word: Arg) -> Arg | None:
        """The path on this host's disk at which the text of a file is found, or the start of it.

        That is another path if the command has copied the file, and none if it has written all of it.
        """
        if self.site.is_remote and self.site.mounts is None:
            return None
        path = self.file(word)
        written = self.files.get(path)
        return written.starts_with if written else path

    def write(self, word: str, text: str, appends: bool = False) -> None:
        path = self.path(word)
        if not appends:
            self.files[path] = WrittenFile([text])
        else:
            self.files.setdefault(path, WrittenFile([], arg(path, (0, 0)))).chunks.append(text)

    def copy(self, source: Arg, target: str) -> None:
        """Take note that `target` now holds what `source` does."""
        text = self.read(source)
        self.files[self.path(target)] = WrittenFile([] if text is None else [text], self.file_on_disk(source))


@dataclass(frozen=True, slots=True)
class Launch:
    """A program that another one starts."""

    argv: list[Arg]
    env: Mapping[str, str | None] = field(default_factory=dict)
    """Changes to its environment. None unsets."""
    cwd: str = ""
    inherits_stdin: bool = True
    stdin: str | None = None
    """Text that is piped in, in place of what it would inherit."""
    is_remote: bool = False
    """Whether it runs on another host or in a container. What it starts then does too."""
    mounts: Mapping[str, str] | None = None
    """The `Site.mounts` of the new container that it runs in."""
    script: ScriptLine | None = None
    """The line of a file on disk that it comes from, such as a package script or a recipe."""
    is_awaited: bool = False
    """Whether it has surely run and succeeded if its parent has, as under `sudo` but not under `xargs`."""


def shell_argv(script: Arg, *args: Arg) -> list[Arg]:
    shell = arg("sh", script.span)
    return [shell, arg("-c", script.span), arg("--", script.span), script, shell, *args]
