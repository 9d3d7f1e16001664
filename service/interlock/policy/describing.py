"""Putting a rule's match into words and a span."""

import re

from interlock.model.findings import Finding
from interlock.model.gates import Gate
from interlock.model.paths import displayed
from interlock.model.text import FOUND, MARKERS, UNKNOWN, Arg, cover
from interlock.policy.rules import Rule
from interlock.readers.programs.command_line import CommandLine

_LONGEST_QUOTE = 120


def describe(
    rule: Rule, gate: Gate, command_line: CommandLine, causes: list[Arg], command: str, act: str
) -> Finding:
    """`act` is what a standing approval would cover."""
    invocation, parsed = command_line.invocation, command_line.parsed
    program = invocation.argv[0]
    verb = parsed.operands[:1] if command_line.program == "git" else []
    # The span runs from the program to the last word at fault, leaving out causes written elsewhere.
    own = [word for word in causes if word.span[0] >= program.span[0]]
    start, end = cover(program, *verb, *own) if own or verb else cover(*invocation.argv)
    # An unfinished heredoc or quote gains a last newline that the command does not have.
    span = (min(start, len(command)), min(end, len(command)))

    alternatives = rule.alternatives()
    keys = (*parsed.operands[:1], command_line.program)
    key = next((key for key in keys if key in alternatives), next(iter(alternatives)))
    step = invocation.step
    reason = rule.reason.replace("{}", _named(causes[-1], invocation.argv, command))
    if step.is_remote:
        reason = f"on another host or in a container, {reason}"
    return Finding(gate.id, gate.tier, span, reason, alternatives[key], step.script, gate.layer, act)


def _named(cause: Arg, argv: list[Arg], command: str) -> str:
    if FOUND in cause or UNKNOWN not in cause:
        return _quoted(displayed(re.sub(f"[{MARKERS}]+", "*", cause.replace(FOUND, "**/"))))
    # What `xargs` adds has no place in the text, and borrows that of the word before it.
    if any(word.span == cause.span and UNKNOWN not in word for word in argv):
        return "something that the command does not show"
    return f"{_quoted(command[slice(*cause.span)])} (whose value is not known)"


def _quoted(text: str) -> str:
    return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"`{text[:_LONGEST_QUOTE]}…`"
