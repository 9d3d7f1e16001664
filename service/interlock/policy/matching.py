"""Matching one rule or exception against one command line."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase, translate
from functools import cache

from interlock.model.text import UNKNOWN, Arg, arg
from interlock.policy.checks import CHECKS
from interlock.policy.path_patterns import PathPatterns
from interlock.policy.rules import CallPattern, Exemption, Rule, listed
from interlock.readers.programs import access
from interlock.readers.programs.command_line import CommandLine

_SWITCHED_OFF = ("false", "none", "no", "0")
_REDIRECTING = ("remote.", "push.", "branch.", "url.")
"""Git settings that may send a push somewhere other than its operands say."""


@cache
def _glob(pattern: str) -> Callable[[str], object]:
    alternatives = pattern.lower().split("|")
    if not re.search(r"[*?[]", pattern):
        return frozenset(alternatives).__contains__
    return re.compile("|".join(map(translate, alternatives))).match


def _option(command_line: CommandLine, pattern: str) -> Arg | None:
    """The word that gives an option which `pattern` describes."""
    spellings, equals, wanted = pattern.partition("=")
    for spelling in spellings.split("|"):
        name = command_line.options.name(spelling)
        if (word := command_line.parsed.given.get(name)) is None:
            continue
        values = command_line.parsed.values.get(name, [])
        if equals:
            if value := next((value for value in values if _glob(wanted)(value.lower())), None):
                return value
        elif not (values and "=" in word and values[-1].lower() in _SWITCHED_OFF):
            return word
    return None


def _excuses(command_line: CommandLine, pattern: str) -> bool:
    """Whether such an option is given, and not undone by a `--no-` form that no table knows."""
    word = _option(command_line, pattern)
    return word is not None and f"--no-{word[2:]}" not in command_line.parsed.given


class _Shape:
    """The subcommand and options that an entry asks for."""

    def __init__(self, entry: CallPattern) -> None:
        self.subcommands = [subcommand.split() for subcommand in listed(entry.subcommand)]
        self._options = entry.options

    def match(self, command_line: CommandLine) -> tuple[list[Arg], list[Arg]] | None:
        """The words that matched, and the operands after the subcommand."""
        if self._options and not command_line.parsed.given:
            return None
        options = []
        for pattern in self._options:
            if (word := _option(command_line, pattern)) is None:
                return None
            options.append(word)
        operands = command_line.parsed.operands
        for patterns in self.subcommands or [[]]:
            if (end := _subcommand_end(patterns, command_line)) is not None:
                return operands[end - 1 : end] + options if end else options, operands[end:]
        return None


def _subcommand_end(patterns: list[str], command_line: CommandLine) -> int | None:
    operands, at, anywhere = command_line.parsed.operands, 0, False
    for pattern in patterns:
        if pattern == "**":
            anywhere = True
            continue
        matches = _glob(pattern)
        # An operand after an option that no table knows may be that option's value.
        while at < len(operands) and (not matches(operands[at].lower()) or pattern == "*"):
            if not (anywhere or at in command_line.parsed.doubtful):
                break
            at += 1
        if at == len(operands) or not matches(operands[at].lower()):
            return None
        at, anywhere = at + 1, False
    return at


class RuleMatcher:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.shape = _Shape(rule)
        self.check = CHECKS[rule.check] if rule.check else None
        self.paths = [
            (PathPatterns(patterns), accessed, programs)
            for patterns, accessed, programs in (
                (rule.reads, access.reads, access.READERS),
                (rule.writes, access.writes, access.WRITERS),
            )
            if patterns
        ]
        self.programs = listed(rule.program) or {name for *_, programs in self.paths for name in programs}

    def causes(self, command_line: CommandLine, project: str) -> list[Arg]:
        """The words for which `command_line` raises the rule's gate; the last is the one to name."""
        rule = self.rule
        if (found := self.shape.match(command_line)) is None:
            return []
        words, selected = found
        if rule.operands:
            matches = _glob("|".join(rule.operands))
            selected = [word for word in selected if matches(word.lower())]
        if self.paths:
            selected = list(self._accessed(command_line))
        if (rule.operands or self.paths) and not selected:
            return []
        if self.check:
            causes = list(self.check.causes(command_line, selected, project))
        else:
            causes = selected if rule.operands or self.paths else words or command_line.invocation.argv[:1]
        return [] if causes and any(_excuses(command_line, pattern) for pattern in rule.unless) else causes

    def _accessed(self, command_line: CommandLine) -> Iterator[Arg]:
        for patterns, accessed, programs in self.paths:
            for word in accessed(command_line) if command_line.program in programs else ():
                if word and patterns.matches(path := command_line.invocation.path(word)):
                    yield arg(path, word.span)


class ExemptionMatcher:
    def __init__(self, exemption: Exemption) -> None:
        self.exemption = exemption
        self._shape = _Shape(exemption)

    def covers(self, command_line: CommandLine, gate: str) -> bool:
        exemption = self.exemption
        if gate != exemption.gate or command_line.program not in listed(exemption.program):
            return False
        if any(key.startswith(_REDIRECTING) for key in command_line.config):
            return False
        if (found := self._shape.match(command_line)) is None:
            return False
        named = (pattern.partition("=")[0].split("|") for pattern in exemption.options + exemption.optional)
        if not command_line.parsed.given.keys() <= {
            command_line.options.name(name) for names in named for name in names
        }:
            return False
        for pattern in exemption.options + exemption.optional:
            spellings, equals, wanted = pattern.partition("=")
            values = (
                command_line.parsed.all(*map(command_line.options.name, spellings.split("|")))
                if equals
                else ()
            )
            if not all(_is_exactly(value.lower(), wanted.lower()) for value in values):
                return False
        operands, patterns = found[1], exemption.operands
        if len(operands) < len(patterns) or (operands and not patterns):
            return False
        return all(
            _is_exactly(word, patterns[min(at, len(patterns) - 1)]) for at, word in enumerate(operands)
        )


def _is_exactly(word: str, pattern: str) -> bool:
    """A wildcard in an exception stands for no unknown text, `..`, leading `+` or refspec's `:`."""
    if UNKNOWN in word or ".." in word.split("/"):
        return False
    return any(
        fnmatchcase(word, glob)
        and word.count(":") == glob.count(":")
        and (word[:1] not in "+:" or glob[:1] == word[:1])
        for glob in pattern.split("|")
    )
