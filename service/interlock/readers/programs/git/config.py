"""The git configuration that a command itself supplies: by options, by variables, or by `git config`."""

import re
from itertools import count

from interlock.model.text import UNKNOWN, Arg, arg
from interlock.readers.invocation import Invocation
from interlock.readers.limits import LimitError
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.options import Parsed
from interlock.readers.programs.wrappers import split_quoted

Config = dict[str, list[Arg]]
"""Every value of each key, in order. Keys are in lower case."""

COMMAND_VARIABLES = ("GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_PAGER", "GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF")
"""Variables whose value git runs as a shell script."""
COMMAND_KEY = re.compile(
    r"core\.(?:editor|pager|sshcommand|fsmonitor|askpass)|sequence\.editor|diff\.external|pager\..*"
)
"""Settings whose value git runs as a shell script."""

_FALSE = ("false", "no", "off", "0", "")
_IRRELEVANT_KEY = re.compile(r"(?:user|author|committer|color|advice|commit|gpg|http|init|log|safe)\.")
_READING_OPTIONS = (
    "--get",
    "--get-all",
    "--get-regexp",
    "--get-urlmatch",
    "--list",
    "--unset",
    "--unset-all",
)
_MOST_SETTINGS = 1000


def is_false(value: str) -> bool:
    return value.lower() in _FALSE


def add(config: Config, key: str, value: Arg) -> None:
    key = key.lower()
    if _IRRELEVANT_KEY.match(key):
        return
    config[key] = [*config.get(key, ()), value]  # A new list, since copies of `config` share the old one.
    if len(config) + len(config[key]) > _MOST_SETTINGS:
        raise LimitError(f"it gives git more than {_MOST_SETTINGS:,} settings")


def add_from_variables(config: Config, invocation: Invocation) -> None:
    span = invocation.argv[0].span
    if given := invocation.env("GIT_CONFIG_COUNT"):
        is_known = given.isdecimal() and len(given) <= len(str(_MOST_SETTINGS))
        for number in range(int(given)) if is_known else count():
            key = invocation.env(f"GIT_CONFIG_KEY_{number}")
            if key is None:
                break
            add(config, key, arg(_variable(invocation, f"GIT_CONFIG_VALUE_{number}"), span))
    for word in split_quoted(invocation.env("GIT_CONFIG_PARAMETERS") or ""):
        key, _, value = word.partition("=")
        add(config, key, arg(value, span))


def add_from_options(config: Config, invocation: Invocation, global_options: Parsed) -> None:
    for word in global_options.all("-c"):
        key, equals, value = word.partition("=")
        add(config, key, arg(value if equals else "true", word.span))
    for word in global_options.all("--config-env"):
        key, _, name = word.rpartition("=")
        add(config, key, arg(_variable(invocation, name), word.span))


def _variable(invocation: Invocation, name: str) -> str:
    value = invocation.env(name)
    return UNKNOWN if value is None else value


def setting(command_line: CommandLine) -> tuple[str, Arg] | None:
    """The key, in lower case, and the value that a `git config` or `git remote add` writes."""
    parsed = command_line.parsed
    match parsed.operands:
        case ["remote", "add", name, *_] if parsed.first("--mirror") and parsed.last("--mirror") != "fetch":
            return f"remote.{name.lower()}.mirror", arg("true", name.span)
        case ["config", "set", key, value, *_] | ["config", key, value, *_]:
            if "." in key and not parsed.first(*_READING_OPTIONS):
                return key.lower(), value
    return None


def as_variables(config: Config) -> dict[str, str]:
    """What git hands to the commands that it runs. What names a command is left out, lest it loop."""
    pairs = [(key, values[-1]) for key, values in config.items() if not COMMAND_KEY.fullmatch(key)]
    variables = dict.fromkeys(COMMAND_VARIABLES, "") | {"GIT_CONFIG_COUNT": str(len(pairs))}
    for number, (key, value) in enumerate(pairs):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
