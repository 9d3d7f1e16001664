"""Finding the program that a wrapper, such as `sudo` or `docker exec`, runs."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from msgspec import Struct

from interlock.model.paths import SOME_HOME
from interlock.model.text import Arg, arg, joined
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.programs.options import Parsed
from interlock.readers.programs.wrappers import containers
from interlock.readers.programs.wrappers.table import PACKAGE_PROGRAMS, WRAPPERS
from interlock.readers.programs.wrappers.wrapper import ALWAYS, Wrapper

__all__ = ["PACKAGE_PROGRAMS", "WRAPPERS", "Wrapper", "may_make_words", "may_wrap", "split_quoted", "unwrap"]

_ASSIGNMENT = re.compile(r"[^=\s/]+=")
_PACKAGE_VERSION = re.compile(r"(?<=\w)(?:@[^/@]*+|==[^/=]*+)\Z")
_HATCH_ENVIRONMENT = re.compile(r"\A[\w.-]+:")


class _Reading(Struct, frozen=True):
    """One way to split a wrapper's arguments. There are several where its table lacks an option."""

    name: str
    parsed: Parsed
    command: list[Arg]
    cwd: str

    @property
    def wrapper(self) -> Wrapper:
        return WRAPPERS[self.name]


def unwrap(invocation: Invocation) -> Iterator[Launch]:
    """What a program in `WRAPPERS` may start."""
    head, *args = invocation.argv
    if program := WRAPPERS[invocation.program].alias_of:
        yield Launch([arg(program, head.span), *args], is_awaited=True)
        return
    readings = list(_readings(invocation.program, args, cwd=""))
    for reading in readings:
        if not reading.parsed.first(*reading.wrapper.inert.split()):
            is_awaited = reading.wrapper.is_awaited and len(readings) == 1
            yield from _launches(reading, invocation, is_awaited)


def may_wrap(program: str, words: set[str]) -> bool:
    """Whether a wrapper may take some of these words, which are in lower case, for a command."""
    return any(wrapper.skips is not None or wrapper.marks for wrapper in _reachable(program, words))


def may_make_words(program: str, words: set[str]) -> bool:
    """Whether a wrapper may run a command whose program is not one of these words."""
    for wrapper in _reachable(program, words):
        if wrapper.joins or wrapper.each or wrapper.shell or wrapper.program or wrapper.alias_of:
            return True
        if wrapper.starts_container or wrapper is WRAPPERS["env"] or "-" in words:
            return True
        if wrapper.script and any(word.startswith("-") for word in words):
            return True
    return program == "uv" and any(word.endswith(".py") or word.startswith(("-m", "--m")) for word in words)


def _reachable(program: str, words: set[str]) -> Iterator[Wrapper]:
    return (wrapper for subcommand, wrapper in _BY_PROGRAM[program] if subcommand <= words)


def _by_program() -> dict[str, list[tuple[set[str], Wrapper]]]:
    """Each program's wrappers, with the words of their subcommands."""
    table = defaultdict(list)
    for name, wrapper in WRAPPERS.items():
        program, *subcommand = name.split()
        table[program].append((set(subcommand), wrapper))
    return dict(table)


_BY_PROGRAM = _by_program()


def _readings(name: str, args: list[Arg], cwd: str) -> Iterator[_Reading]:
    wrapper = WRAPPERS[name]
    has_subcommand = False
    for parsed in wrapper.options.leading(args):
        if parsed.is_on("--help") or parsed.is_on("--version"):
            return
        folder = parsed.last(*wrapper.chdir.split()) or cwd
        if parsed.operands and (inner := f"{name} {parsed.operands[0]}") in WRAPPERS:
            has_subcommand = True
            yield from _readings(inner, parsed.operands[1:], folder)
        elif wrapper.skips == 0:
            yield _Reading(name, parsed, parsed.operands, folder)
        elif wrapper.skips:
            yield from _after_skipping(name, parsed, cwd)
    if not has_subcommand and (wrapper.skips is None or wrapper.marks):
        marks = wrapper.marks.split()
        end = next((at for at, word in enumerate(args) if word in marks), len(args))
        parsed = wrapper.options.parse(args[:end])
        yield _Reading(name, parsed, args[end + 1 :], parsed.last(*wrapper.chdir.split()) or cwd)


def _after_skipping(name: str, before: Parsed, cwd: str) -> Iterator[_Reading]:
    """Options may also follow the skipped operand: `ssh host -t command`, `flock file -c command`."""
    wrapper = WRAPPERS[name]
    skipped, rest = before.operands[: wrapper.skips], before.operands[wrapper.skips :]
    if wrapper.starts_container:
        if skipped:
            yield _Reading(name, before, containers.entrypoint(before, skipped[0]) + rest, cwd)
        return
    for after in wrapper.options.leading(rest):
        values = {option: before.all(option) + after.all(option) for option in before.values | after.values}
        parsed = Parsed(before.given | after.given, values, after.operands)
        yield _Reading(name, parsed, after.operands, parsed.last(*wrapper.chdir.split()) or cwd)


def _launches(reading: _Reading, invocation: Invocation, is_awaited: bool) -> Iterator[Launch]:
    settings, command = _settings_and_command(reading, invocation)
    env = {
        key: value if equals else None for key, equals, value in (word.partition("=") for word in settings)
    }
    wrapper = reading.wrapper
    for argv in _commands(reading, command, invocation):
        launch = Launch(argv, env, reading.cwd, is_remote=wrapper.is_remote, is_awaited=is_awaited)
        if reading.name == "ssh":
            launch = replace(launch, env={"HOME": SOME_HOME}, cwd=SOME_HOME)
        elif wrapper.starts_container:
            launch = containers.in_new_container(launch, reading.parsed, invocation)
        yield launch


def _commands(reading: _Reading, command: list[Arg], invocation: Invocation) -> list[list[Arg]]:
    wrapper, parsed = reading.wrapper, reading.parsed
    scripts = parsed.all(*wrapper.script.split())
    if wrapper.each:
        scripts += parsed.operands
    if scripts:
        return [shell_argv(script) for script in scripts]
    if command:
        return [shell_argv(joined(command)) if wrapper.joins else _with_program(reading, command)]
    if wrapper.shell == ALWAYS or parsed.first(*wrapper.shell.split()):
        return [[arg("sh", invocation.argv[0].span)]]
    return []


def _settings_and_command(reading: _Reading, invocation: Invocation) -> tuple[list[Arg], list[Arg]]:
    """The words that change the environment, and the command after them."""
    settings, command = reading.parsed.all(*reading.wrapper.env.split()), reading.command
    if reading.name == "env":
        if command[:1] == ["-"]:
            command = command[1:]
        if (text := reading.parsed.last("--split-string")) is not None:
            rest = [word for word in invocation.argv if word.span[0] >= text.span[1]] or command
            command = [arg(word, text.span) for word in ["env", *split_quoted(text)]] + rest
    if not reading.wrapper.assigns:
        return settings, command
    count = next((at for at, word in enumerate(command) if not _ASSIGNMENT.match(word)), len(command))
    return settings + command[:count], command[count:]


def _with_program(reading: _Reading, command: list[Arg]) -> list[Arg]:
    """`command`, starting with the name of the program that really runs."""
    head, *args = command
    program = reading.wrapper.program
    if reading.name == "uv run" and (head == "-" or head.endswith(".py")):
        program = "python"
    names_module = reading.parsed.first("--module") or reading.name == "runpy"
    if names_module:
        return [arg("python", head.span), arg("-m", head.span), *command]
    if program:
        return [arg(program, head.span), *command]
    if reading.name == "nix run":  # `nix run nixpkgs#terraform -- plan`
        return [arg(head.rpartition("#")[2], head.span), *(args[1:] if args[:1] == ["--"] else args)]
    if reading.name == "hatch run":
        return [arg(_HATCH_ENVIRONMENT.sub("", head), head.span), *args]
    if reading.wrapper.names_package and (package := _PACKAGE_VERSION.sub("", head)):
        name = PACKAGE_PROGRAMS.get(package, package)
        if name != head:
            return [arg(name, head.span), *args]
    return command


def split_quoted(text: str) -> list[str]:
    """Split at blanks, respecting quotes and expanding nothing, as xargs and `env -S` do."""
    if not any(quote in text for quote in "'\"\\"):
        return text.split()
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()
