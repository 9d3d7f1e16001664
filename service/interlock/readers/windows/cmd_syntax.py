"""Cutting the text of cmd into words, and grouping them into commands."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from interlock.model.text import Span
from interlock.readers.limits import Budget

_TOKEN = re.compile(
    r"""(?P<operator>&&|\|\||[&|\n()])|(?P<redirect>\d?(?:>>|[<>])(?:&\d)?)"""
    r"""|(?P<word>(?:%[\w ()]{1,64}%|\^\r?\n|\^.?|"[^"\n]*+"?|[^\s&|<>()"^])++)""",
    re.DOTALL,
)
_REMARK = re.compile(r"@?(?:rem(?![^\s])|:)[^\n]*", re.IGNORECASE)
_ESCAPE_OR_QUOTE = re.compile(r'("[^"]*"?)|\^\r?\n|\^(.?)', re.DOTALL)


class Word(NamedTuple):
    source: str
    """With its quotes, and without the carets that escape."""
    span: Span


@dataclass(slots=True)
class Command:
    parts: list[Word | Group] = field(default_factory=list)
    redirects: list[tuple[str, Word]] = field(default_factory=list)
    operator: str = ""
    """What joins it to the command before."""


@dataclass(slots=True)
class Group:
    """Commands in parentheses."""

    commands: list[Command]


def parse(text: str, budget: Budget) -> Group:
    return _Parser(text, budget).group(is_nested=False)


class _Parser:
    def __init__(self, text: str, budget: Budget) -> None:
        self._text = text
        self._budget = budget
        self._at = 0

    def group(self, is_nested: bool) -> Group:
        commands = [Command()]
        redirect = ""
        while token := self._next(starts_command=not commands[-1].parts):
            command = commands[-1]
            if token[0] == ")" and is_nested:
                break
            if token[0] == "(" and _may_open_group(command):
                with self._budget:
                    command.parts.append(self.group(is_nested=True))
            elif token["redirect"]:
                redirect = "" if "&" in token[0] else token[0].lstrip("0123456789")
            elif token["operator"] and token[0] not in "()":
                commands.append(Command(operator=token[0]))
            elif redirect:
                command.redirects.append((redirect, _word(token)))
                redirect = ""
            else:
                command.parts.append(_word(token))
        return Group([command for command in commands if command.parts or command.redirects])

    def _next(self, starts_command: bool) -> re.Match[str] | None:
        self._budget.step()
        token = _TOKEN.search(self._text, self._at)
        if token and starts_command and (remark := _REMARK.match(self._text, token.start())):
            token = _TOKEN.search(self._text, remark.end())
        self._at = token.end() if token else len(self._text)
        return token


def _may_open_group(command: Command) -> bool:
    first = command.parts[0] if command.parts else None
    return not isinstance(first, Word) or first.source.lstrip("@").lower() in ("", "if", "for", "else")


def _word(token: re.Match[str]) -> Word:
    return Word(_ESCAPE_OR_QUOTE.sub(lambda found: found[1] or found[2] or "", token[0]), token.span())
