"""Reading a git command line as git does: global options, configuration, aliases, then the subcommand."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from interlock.model.effects import Run
from interlock.model.facts import Answer, CannotTell, GitSetup, Question, Setup
from interlock.model.paths import SOME_HOME
from interlock.model.text import UNKNOWN, Arg, Unresolved, arg, cover, joined
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.limits import MAX_NESTING, LimitError
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git import config as configuration
from interlock.readers.programs.git.config import COMMAND_KEY, COMMAND_VARIABLES, Config
from interlock.readers.programs.git.options import BUILTINS, GLOBAL, SUBCOMMANDS
from interlock.readers.programs.git.pushes import Push, is_push
from interlock.readers.programs.options import Options
from interlock.readers.programs.wrappers import split_quoted

AFTER_SEPARATOR = "--"
"""The key in a git run's options under which the operands that follow `--` are listed."""

LAUNCHING_SUBCOMMANDS = frozenset(
    "bisect config difftool filter-branch for-each-repo rebase remote submodule".split()
)
LAUNCHING_OPTIONS = r"--(?:exe|extc|rece|upl|tree-f|index-f|(?:ex?|rec|up?)(?:[^a-z]|$))"
"""A pattern for each spelling of `_COMMAND_OPTIONS`, which git lets one cut short.

With none of these and none of `LAUNCHING_SUBCOMMANDS`, plain git runs no command, and writes no setting that
a later git would read.
"""
_NO_TABLE = Options("h|help")
_COMMAND_OPTIONS = (
    "--exec",
    "--extcmd",
    "--receive-pack",
    "--upload-pack",
    "--tree-filter",
    "--index-filter",
)
"""Options whose value git runs as a shell script."""


def is_git(program: str) -> bool:
    return program in ("git", "hub") or (program.startswith("git-") and program[4:] in SUBCOMMANDS)


@dataclass(slots=True)
class GitCommandLine(CommandLine):
    args: Sequence[Arg] = ()
    """The subcommand and the words after it, with any alias expanded."""

    def run(self) -> Run:
        """Only `--` tells a file from a branch of the same name, so a git run keeps its place."""
        run = CommandLine.run(self)
        if self.parsed.separator is not None:
            run.options = {**run.options, AFTER_SEPARATOR: self.parsed.operands[self.parsed.separator :]}
        return run


@dataclass(slots=True)
class _Reading:
    """What is known of one run of git, as its words are read from the left."""

    invocation: Invocation
    args: list[Arg]
    """The words that are left."""
    config: Config
    folder: str = "."
    git_dir: str = ""
    has_work_tree: bool = False

    @property
    def acts_in(self) -> str:
        return UNKNOWN if self.git_dir or self.has_work_tree else self.folder


class Git:
    """Git within one command, remembering the configuration that its earlier parts wrote."""

    def __init__(self, ask: Callable[[Question], Answer | None]) -> None:
        self._ask = ask
        self._written: Config = {}

    def read(self, invocation: Invocation) -> tuple[GitCommandLine | None, list[Launch]]:
        """The command line, unless it is a shell alias or has no subcommand; and what git would run."""
        reading = self._start(invocation)
        expanded: set[str] = set()
        while self._reach_subcommand(reading):
            verb = reading.args[0]
            alias = None if verb in BUILTINS or verb in expanded else self._alias(reading, verb)
            if not alias:
                return self._subcommand(reading)
            if alias.startswith("!"):
                return None, [self._shell_alias(reading, alias[1:])]
            expanded.add(verb)
            if len(expanded) > MAX_NESTING:
                raise LimitError(f"its git aliases nest more than {MAX_NESTING} levels deep")
            reading.args[:1] = [arg(word, verb.span) for word in split_quoted(alias)]
        return None, []

    def _start(self, invocation: Invocation) -> _Reading:
        program, *args = invocation.argv
        if invocation.program.startswith("git-"):
            args.insert(0, arg(invocation.program.removeprefix("git-"), program.span))
        config = dict(self._written)
        configuration.add_from_variables(config, invocation)
        git_dir, work_tree = invocation.env("GIT_DIR"), invocation.env("GIT_WORK_TREE")
        return _Reading(invocation, args, config, git_dir=git_dir or "", has_work_tree=bool(work_tree))

    def _reach_subcommand(self, reading: _Reading) -> bool:
        """Read the global options, and say whether a subcommand follows them."""
        while True:
            if reading.args and reading.args[0].startswith("-") and not self._read_global_options(reading):
                return False
            match reading.args:
                case [Unresolved(quoted=False), verb, *_] if verb in BUILTINS:  # `git $OPTIONS status`
                    reading.args = reading.args[1:]
                    reading.has_work_tree = True  # They may point it anywhere.
                case args:
                    return bool(args) and not args[0].startswith("-")

    def _read_global_options(self, reading: _Reading) -> bool:
        """False if one of them is all that git does."""
        parsed = GLOBAL.parse(reading.args, stops=True)
        if parsed.first("--help", "--version"):
            return False
        configuration.add_from_options(reading.config, reading.invocation, parsed)
        for step in parsed.all("-C"):
            reading.folder = self._change_folder(reading, step)
        reading.git_dir = parsed.last("--git-dir") or reading.git_dir
        reading.has_work_tree |= "--work-tree" in parsed.given
        reading.args = parsed.operands
        return True

    def _change_folder(self, reading: _Reading, step: str) -> str:
        if step.startswith(("/", UNKNOWN)):
            return step
        if step.startswith(".."):  # From a folder that was reached by a link, this leads elsewhere.
            setup = self._setup(reading.invocation, reading.folder)
            if isinstance(setup, Setup) and setup.folder:
                return f"{setup.folder}/{step}"
        return f"{reading.folder}/{step}"

    def _setup(self, invocation: Invocation, folder: str) -> Answer | None:
        path = invocation.path(folder)
        if invocation.step.is_remote or UNKNOWN in path or path.startswith(SOME_HOME):
            return None
        return self._ask(GitSetup(path))

    def _alias(self, reading: _Reading, verb: str) -> str | None:
        if UNKNOWN in verb:
            return None
        keys = (f"alias.{verb.lower()}", f"alias.{verb.lower()}.command")
        for key in keys:
            if key in reading.config:
                return reading.config[key][-1]
        folder = posixpath.join(reading.folder, reading.git_dir)
        if UNKNOWN in reading.invocation.path(folder):
            folder = reading.invocation.site.project  # The user's own aliases hold in any folder.
        setup = self._setup(reading.invocation, folder)
        if isinstance(setup, CannotTell):
            return UNKNOWN
        if not isinstance(setup, Setup):
            return None
        meanings = [setup.config[key][-1] for key in keys if key in setup.config]
        return _all_of(meanings) if len(meanings) > 1 else "".join(meanings)

    def _shell_alias(self, reading: _Reading, text: str) -> Launch:
        """Git runs it at the top of the work tree."""
        invocation, args = reading.invocation, reading.args[1:]
        script = arg(f'{text} "$@"' if args else text, cover(*invocation.argv))
        variables = configuration.as_variables(reading.config)
        folder = reading.folder
        setup = self._setup(invocation, folder)
        if isinstance(setup, Setup) and setup.root and setup.root != setup.folder:
            folder = setup.root
        if reading.acts_in == UNKNOWN or isinstance(setup, CannotTell):
            variables["GIT_WORK_TREE"] = UNKNOWN
        return Launch(shell_argv(script, *args), variables, folder, is_awaited=True)

    def _subcommand(self, reading: _Reading) -> tuple[GitCommandLine, list[Launch]]:
        options = SUBCOMMANDS.get(reading.args[0], _NO_TABLE)
        parsed = options.parse(reading.args)
        command_line = GitCommandLine(
            "git", options, parsed, reading.invocation, reading.config, reading.acts_in, reading.args
        )
        if written := configuration.setting(command_line):
            configuration.add(self._written, *written)
        variables = configuration.as_variables(reading.config)
        launches = [Launch(argv, variables, reading.folder) for argv in _commands(command_line, reading.args)]
        for key, value in self._stored_settings(reading, command_line):
            if value not in reading.config.get(key, ()):
                reading.config[key] = [arg(value, reading.args[0].span), *reading.config.get(key, ())]
        return command_line, launches

    def _stored_settings(self, reading: _Reading, command_line: CommandLine) -> Iterator[tuple[str, str]]:
        """The settings on disk that make this run do more than its words say. Rules see them as if given."""
        parsed = command_line.parsed
        verb = parsed.operands[0]
        is_unforced_clean = verb == "clean" and not parsed.first("--force", "--dry-run", "--interactive")
        if not (is_unforced_clean or (verb == "push" and is_push(command_line.run()))):
            return
        setup = self._setup(reading.invocation, posixpath.join(reading.folder, reading.git_dir))
        if setup is None:
            return
        if not isinstance(setup, Setup):
            yield "push.default", UNKNOWN
        elif is_unforced_clean:
            values = setup.config.get("clean.requireforce", [])
            yield from (("clean.requireforce", value) for value in values[-1:])
        else:
            updates = Push(command_line.run(), setup, setup.branch, ()).updates()
            yield from dict.fromkeys(update.setting for update in updates if update.setting)


def _all_of(aliases: list[str]) -> str:
    """An alias that does what each of these does, for where it depends on git's version which one counts."""
    commands = (text[1:] if text.startswith("!") else f"git {text}" for text in aliases)
    return "!" + "".join(f'{command} "$@"\n' for command in commands) + ":"


def _commands(command_line: CommandLine, args: list[Arg]) -> Iterator[list[Arg]]:
    """The commands that this run of git is told to run."""
    invocation, parsed = command_line.invocation, command_line.parsed
    span = invocation.argv[0].span
    scripts = parsed.all(*_COMMAND_OPTIONS)
    scripts += (values[-1] for key, values in command_line.config.items() if COMMAND_KEY.fullmatch(key))
    scripts += (arg(text, span) for name in COMMAND_VARIABLES if (text := invocation.env(name)))
    yield from (shell_argv(script) for script in scripts if not script.startswith(UNKNOWN))

    match parsed.operands:
        case ["submodule", "foreach" as action, *_]:
            command = command_line.options.parse(args[args.index(action) + 1 :], stops=True).operands
            if len(command) == 1:
                yield shell_argv(joined(command))
            elif command:
                yield command
        case ["bisect", "run" as action, _, *_]:
            yield args[args.index(action) + 1 :]
        case ["for-each-repo", _, *_]:
            yield [arg("git", span), *command_line.options.parse(args[1:], stops=True).operands]
