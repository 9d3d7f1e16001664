"""Putting a rule's match into words and a span."""

import re

from interlock.rules.calls import Call
from interlock.rules.model import Match, Rule, Subject
from interlock.shell.invocation import ELSEWHERE
from interlock.shell.paths import displayed
from interlock.shell.text import FOUND, MARKERS, UNKNOWN, Arg, cover

_LONGEST_QUOTE = 120


def describe(rule: Rule, call: Call, causes: list[Arg], command: str) -> Match:
    invocation, parsed = call.invocation, call.parsed
    program = invocation.argv[0]
    verb = parsed.operands[:1] if call.program == "git" else []
    # The span runs from the program to the last word at fault, leaving out causes written elsewhere.
    own = [word for word in causes if word.span[0] >= program.span[0]]
    span = cover(program, *verb, *own) if own or verb else cover(*invocation.argv)

    alternatives = rule.alternatives()
    key = next(
        (key for key in (*parsed.operands[:1], call.program) if key in alternatives), next(iter(alternatives))
    )
    subject = Subject(
        " ".join([call.program, *verb]),
        invocation.path(call.folder),
        tuple(parsed.given),
        tuple(map(str, parsed.operands[len(verb) :])),
        tuple(map(str, causes)),
        is_remote=bool(invocation.env(ELSEWHERE)),
        is_first=call.is_first,
    )
    reason = rule.reason.replace("{}", _quoted(causes[-1], command))
    reason = f"on another host or in a container, {reason}" if subject.is_remote else reason
    return Match(rule.gate, span, reason, alternatives[key], (subject,))


def _quoted(cause: Arg, command: str) -> str:
    text = cause.replace(FOUND, "**/")
    is_known = FOUND in cause or UNKNOWN not in cause
    text = displayed(re.sub(f"[{MARKERS}]+", "*", text)) if is_known else command[slice(*cause.span)]
    text = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
    return f"`{text}`" if is_known else f"`{text}` (whose value is not known)"
