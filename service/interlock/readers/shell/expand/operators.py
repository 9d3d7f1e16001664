"""The operators of `${name...}` that rewrite a known value."""

import re
from fnmatch import fnmatchcase

from interlock.model.text import SOME_NUMBER, UNKNOWN

LONGEST_MATCHED = 256
"""Matching a glob against every prefix is quadratic, so a longer value comes out unknown."""

_OFFSET = r"\s*+\(?(-?\d{1,9})?\)?\s*+"
_LENGTH = r":\s*+(-?\d{1,9})\s*+"
_SLICE = re.compile(f"{_OFFSET}(?:{_LENGTH})?")
_ZSH_MODIFIERS = re.compile(r"[aAehlPqQrtu](?::[aAehlPqQrtu])*")


def bounds(operand: str) -> slice | None:
    """The range that `${name:operand}` takes."""
    if _ZSH_MODIFIERS.fullmatch(operand):  # To bash, the `h` of `${name:h}` is a variable, and so 0.
        return slice(0, None)
    if not (found := _SLICE.fullmatch(operand)):
        return None
    start = int(found[1] or 0)
    if found[2] is None:
        return slice(start, None)
    length = int(found[2])
    end = length if length < 0 else start + length
    return slice(start, None if start < 0 <= end else end)


def rewrite(value: str, operator: str, operand: str) -> str:
    match operator:
        case "^^" | ",,":
            return value.upper() if operator == "^^" else value.lower()
        case "^" | ",":
            return rewrite(value[:1], operator * 2, "") + value[1:]
        case "%" if operand == "/":
            return value.removesuffix("/")
        case "/#" | "/%" if operand.startswith("/"):
            return operand[1:] + value if operator == "/#" else value + operand[1:]
        case _ if UNKNOWN in value or UNKNOWN in operand:
            return UNKNOWN
        case ":":
            return value[taken] if (taken := bounds(operand)) else UNKNOWN
        case _ if len(value) + len(operand) > LONGEST_MATCHED:
            return UNKNOWN
        case "#" | "##" | "%" | "%%":
            return _trim(value, operator, operand)
        case "/" | "//" | "/#" | "/%":
            pattern, _, replacement = operand.partition("/")
            return _replace(value, operator, pattern, replacement)
    return UNKNOWN


def _trim(value: str, operator: str, pattern: str) -> str:
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatchcase(removed, pattern):
            return without_lone_star(value, kept)
    return value


def without_lone_star(value: str, kept: str) -> str:
    """`*.zip` stands for the files that a loop visits, and without its suffix still not for all files."""
    return SOME_NUMBER if kept == "*" and value != "*" else kept


def _replace(value: str, operator: str, pattern: str, replacement: str) -> str:
    if any(wildcard in pattern for wildcard in "*?["):
        return UNKNOWN
    if operator == "/#":
        return replacement + value.removeprefix(pattern) if value.startswith(pattern) else value
    if operator == "/%":
        return value.removesuffix(pattern) + replacement if value.endswith(pattern) else value
    return value.replace(pattern, replacement, -1 if operator == "//" else 1) if pattern else value
