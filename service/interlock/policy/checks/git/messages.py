"""What a commit's message says, or lacks."""

import re

from interlock.model.text import UNKNOWN, Arg, arg
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine

_CREDIT_TRAILER = r"(?:co-authored|generated|assisted)-by[ \t]*[:=]"
_CREDIT_SENTENCE = r"\W{0,4}generated (?:with|by) \[?(?:claude|codex|copilot|cursor|gemini|chatgpt|ai\b)"
_CREDIT = re.compile(rf"^[ \t]*(?:{_CREDIT_TRAILER}|{_CREDIT_SENTENCE})", re.IGNORECASE | re.MULTILINE)
_ANY_TRAILER = re.compile(r"\w+(?:-\w+)+[:=]")


def _message(command_line: CommandLine) -> Arg | None:
    """The commit's message, if the command gives all of it."""
    parsed = command_line.parsed
    sources = parsed.all("--message", "--file", "--trailer")
    from_files = [command_line.invocation.read(name) for name in parsed.all("--file")]
    if not sources or None in from_files:
        return None
    paragraphs = [*parsed.all("--message"), *from_files, *parsed.all("--trailer")]
    return arg("\n\n".join(text for text in paragraphs if text), sources[-1].span)


def _forbidden_trailers(command_line: CommandLine, _operands: list[Arg], _project: str) -> list[Arg]:
    message = _message(command_line)
    if message and (found := _CREDIT.search(message)):
        return [arg(found[0].strip(), message.span)]
    return []


def _no_rationale(command_line: CommandLine, _operands: list[Arg], _project: str) -> list[Arg]:
    message = _message(command_line)
    if not message or UNKNOWN in message:
        return []
    body = message.strip().splitlines()[1:]
    has_prose = any(line.strip() and not _ANY_TRAILER.match(line) for line in body)
    return [] if has_prose else [message]


CHECKS = {"forbidden-trailer": Check(_forbidden_trailers), "no-rationale": Check(_no_rationale)}
