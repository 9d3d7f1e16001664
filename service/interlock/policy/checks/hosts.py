"""Whether a request, or a secret, goes to another host."""

import re
from collections.abc import Iterator

from interlock.model.text import ENVIRONMENT, Arg
from interlock.policy.checks.check import Check
from interlock.readers.programs import access
from interlock.readers.programs.command_line import CommandLine

_LOCAL_URL = re.compile(
    r"""
    (?:[a-z]+://)? (?:[^/@]*@)?
    (?: localhost | 127(?:\.[0-9]+){3} | 0\.0\.0\.0 | \[::1\] | host\.docker\.internal
      | [\w.-]+\.(?:localhost|test)
      | (?=:[0-9/])                   # HTTPie's `:8000/path`
    )
    (?:[:/?].*)?
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_HTTP_METHODS = frozenset({"get", "post", "put", "patch", "delete"})
_TAKES_URLS = frozenset({"curl", "wget", "az"})
_TAKES_ONE_HOST = frozenset({"http", "https", "xh", "nc", "ncat", "netcat"})
_SENDS_ITS_INPUT = _TAKES_URLS | _TAKES_ONE_HOST | {"socat", "ssh", "mail", "sendmail"}


def _remote_addresses(command_line: CommandLine) -> list[Arg]:
    """The places that a program contacts, but for this machine. One that is not known counts as remote."""
    parsed = command_line.parsed
    if parsed.first("--unix-socket"):
        return []
    if command_line.program == "az":
        addresses = parsed.all("--url")
    elif command_line.program in _TAKES_URLS:
        sure = [word for at, word in enumerate(parsed.operands) if at not in parsed.doubtful or "://" in word]
        addresses = (sure or parsed.operands) + parsed.all("--url")
    elif command_line.program in _TAKES_ONE_HOST:
        addresses = [word for word in parsed.operands if word.lower() not in _HTTP_METHODS][:1]
    else:
        return command_line.invocation.argv[:1]
    return [word for word in addresses if not _LOCAL_URL.fullmatch(word)]


def _remote_url(command_line: CommandLine, _operands: list[Arg], _: str) -> list[Arg]:
    return _remote_addresses(command_line)


def _sent(command_line: CommandLine, paths: list[Arg], _: str) -> list[Arg]:
    """The paths that are read, if the program uploads them or they are the input of one that does."""
    if command_line.program == "<":
        reader = command_line.invocation.upstream
        is_local = any(map(_LOCAL_URL.fullmatch, reader))
        return paths if reader and reader[0].rpartition("/")[2] in _SENDS_ITS_INPUT and not is_local else []
    return paths if command_line.program in access.SENDERS and _remote_addresses(command_line) else []


def _carries_secrets(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    invocation = command_line.invocation
    is_carried = any(ENVIRONMENT in text for text in (invocation.stdin or "", *invocation.argv))
    if is_carried and _remote_addresses(command_line):
        yield invocation.argv[0]


CHECKS = {
    "remote-url": Check(_remote_url),
    "sent": Check(_sent),
    "carries-secrets": Check(_carries_secrets, mentions=r"\.env|\benv\b|printenv"),
}
