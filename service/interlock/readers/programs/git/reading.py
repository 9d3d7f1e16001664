"""Reading a git command line as git does: global options, configuration, aliases, then the subcommand."""

import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import count

from interlock.model.facts import Aliases, Answer, GitAliases, Question
from interlock.model.text import UNKNOWN, Arg, Unresolved, arg, cover, joined
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.limits import MAX_NESTING, LimitError
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git.options import BUILTINS, GLOBAL, SUBCOMMANDS
from interlock.readers.programs.options import Options
from interlock.readers.programs.wrappers import split_quoted

Config = dict[str, list[Arg]]

_OTHER = Options("h|help")
_RELEVANT_KEY = re.compile(
    r"(?:alias|core|remote|push|branch|url|clean|gc|help|sequence|pager|diff|credential)\."
)
_COMMAND_KEY = re.compile(
    r"core\.(?:editor|pager|sshcommand|fsmonitor|askpass)|sequence\.editor|diff\.external|pager\..*"
)
_COMMAND_VARIABLES = (
    "GIT_EDITOR",
    "GIT_SEQUENCE_EDITOR",
    "GIT_PAGER",
    "GIT_SSH_COMMAND",
    "GIT_EXTERNAL_DIFF",
)
_COMMAND_OPTIONS = (
    "--exec",
    "--extcmd",
    "--receive-pack",
    "--upload-pack",
    "--tree-filter",
    "--index-filter",
)
_READS_CONFIG = ("--get", "--get-all", "--get-regexp", "--get-urlmatch", "--list", "--unset", "--unset-all")
_MOST_SETTINGS = 1000


def is_git(program: str) -> bool:
    return program in ("git", "hub") or (program.startswith("git-") and program[4:] in SUBCOMMANDS)


def setting(command_line: CommandLine) -> tuple[str, Arg] | None:
    """The key, in lower case, and the value that a `git config` or `git remote add` writes."""
    subcommand, *operands = command_line.parsed.operands
    if (
        subcommand == "remote"
        and operands[:1] == ["add"]
        and operands[1:]
        and command_line.parsed.first("--mirror")
    ):
        pushes = command_line.parsed.last("--mirror") != "fetch"
        return (f"remote.{operands[1].lower()}.mirror", arg("true", operands[1].span)) if pushes else None
    if subcommand != "config" or command_line.parsed.first(*_READS_CONFIG):
        return None
    operands = operands[operands[:1] == ["set"] :]
    return (operands[0].lower(), operands[1]) if len(operands) > 1 and "." in operands[0] else None


class Git:
    """Git within one command, remembering the configuration that its earlier parts wrote."""

    def __init__(self, ask: Callable[[Question], Answer | None]) -> None:
        self._ask = ask
        self._written: Config = {}

    @property
    def is_unset(self) -> bool:
        """Whether the command has configured nothing so far."""
        return not self._written

    def _alias(self, verb: Arg, config: Config, invocation: Invocation, folder: str) -> str | None:
        if given := config.get(f"alias.{verb.lower()}"):
            return given[-1]
        aliases = self._ask(GitAliases(invocation.path(folder)))
        return aliases.by_name.get(verb.lower()) if isinstance(aliases, Aliases) else None

    def read(self, invocation: Invocation) -> tuple[CommandLine | None, list[Launch]]:
        """The command line, unless it is a shell alias or has no subcommand; and what git would run."""
        args = invocation.argv[1:]
        if invocation.program.startswith("git-"):
            args = [arg(invocation.program[4:], invocation.argv[0].span), *args]
        config = self._environment(invocation)
        folder = "."
        git_dir: str | None = invocation.env("GIT_DIR")
        has_work_tree = bool(invocation.env("GIT_WORK_TREE"))
        expanded: set[str] = set()
        while True:
            if args and args[0].startswith("-"):
                parsed = GLOBAL.parse(args, stops=True)
                if parsed.first("--help", "--version"):
                    return None, []
                for word in parsed.all("-c"):
                    key, equals, value = word.partition("=")
                    _add(config, key, arg(value if equals else "true", word.span))
                for word in parsed.all("--config-env"):
                    key, _, name = word.rpartition("=")
                    _add(config, key, arg(_or_unknown(invocation.env(name)), word.span))
                for step in parsed.all("-C"):
                    folder = step if step.startswith("/") else f"{folder}/{step}"
                git_dir = parsed.last("--git-dir") or git_dir
                has_work_tree |= "--work-tree" in parsed.given
                args = parsed.operands
            if not args or args[0].startswith("-"):
                return None, []
            verb = args[0]
            if isinstance(verb, Unresolved) and not verb.quoted and args[1:] and args[1] in BUILTINS:
                args = args[1:]  # `git $OPTIONS status`
                continue
            if (
                verb in BUILTINS
                or verb in expanded
                or not (alias := self._alias(verb, config, invocation, posixpath.join(folder, git_dir or "")))
            ):
                break
            if alias.startswith("!"):
                script = arg(f'{alias[1:]} "$@"' if args[1:] else alias[1:], cover(*invocation.argv))
                return None, [Launch(shell_argv(script, *args[1:]), _passed_on(config), folder)]
            expanded.add(verb)
            if len(expanded) > MAX_NESTING:
                raise LimitError(f"its git aliases nest more than {MAX_NESTING} levels deep")
            args = [arg(word, verb.span) for word in split_quoted(alias)] + args[1:]

        options = SUBCOMMANDS.get(verb, _OTHER)
        parsed = options.parse(args)
        acts_in = UNKNOWN if git_dir or has_work_tree else folder
        command_line = CommandLine("git", options, parsed, invocation, config, acts_in)
        if written := setting(command_line):
            _add(self._written, *written)
        return command_line, [
            Launch(argv, _passed_on(config), folder) for argv in _commands(command_line, args)
        ]

    def _environment(self, invocation: Invocation) -> Config:
        config = dict(self._written)
        span = invocation.argv[0].span
        if given := invocation.env("GIT_CONFIG_COUNT"):
            for number in range(int(given[:9])) if given.isdecimal() else count():
                if (key := invocation.env(f"GIT_CONFIG_KEY_{number}")) is None:
                    break
                _add(config, key, arg(_or_unknown(invocation.env(f"GIT_CONFIG_VALUE_{number}")), span))
        for word in split_quoted(invocation.env("GIT_CONFIG_PARAMETERS") or ""):
            key, _, value = word.partition("=")
            _add(config, key, arg(value, span))
        return config


def _or_unknown(value: str | None) -> str:
    return UNKNOWN if value is None else value


def _add(config: Config, key: str, value: Arg) -> None:
    if _RELEVANT_KEY.match(key := key.lower()):
        config[key] = [*config.get(key, ()), value]
        if len(config) + len(config[key]) > _MOST_SETTINGS:
            raise LimitError(f"it gives git more than {_MOST_SETTINGS:,} settings")


def _passed_on(config: Config) -> dict[str, str]:
    """Git hands its configuration to the commands that it runs, less those that name a command."""
    pairs = [(key, values[-1]) for key, values in config.items() if not _COMMAND_KEY.fullmatch(key)]
    env = dict.fromkeys(_COMMAND_VARIABLES, "") | {"GIT_CONFIG_COUNT": str(len(pairs))}
    for number, (key, value) in enumerate(pairs):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def _commands(command_line: CommandLine, args: list[Arg]) -> Iterator[list[Arg]]:
    invocation, parsed = command_line.invocation, command_line.parsed
    span = invocation.argv[0].span
    scripts = parsed.all(*_COMMAND_OPTIONS) if parsed.values else []
    scripts += (values[-1] for key, values in command_line.config.items() if _COMMAND_KEY.fullmatch(key))
    scripts += (arg(text, span) for name in _COMMAND_VARIABLES if (text := invocation.env(name)))
    yield from (shell_argv(script) for script in scripts if not script.startswith(UNKNOWN))

    match parsed.operands:
        case ["submodule", "foreach", *_]:
            command = command_line.options.parse(
                args[args.index(parsed.operands[1]) + 1 :], stops=True
            ).operands
            if command:
                yield shell_argv(joined(command)) if len(command) == 1 else command
        case ["bisect", "run", _, *_]:
            yield args[args.index(parsed.operands[1]) + 1 :]
        case ["for-each-repo", _, *_]:
            yield [arg("git", span), *command_line.options.parse(args[1:], stops=True).operands]
