"""Matching one rule or exception against one call."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase, translate
from functools import cache

from interlock.rules import access
from interlock.rules.calls import Call
from interlock.rules.checks import CHECKS
from interlock.rules.model import Entry, Exemption, Rule, listed
from interlock.shell.text import UNKNOWN, Arg, arg

_SWITCHED_OFF = ("false", "none", "no", "0")
_REDIRECTING = ("remote.", "push.", "branch.", "url.")
"""Git settings that may send a push somewhere other than its operands say."""


@cache
def _glob(pattern: str) -> Callable[[str], object]:
    alternatives = pattern.lower().split("|")
    if not re.search(r"[*?[]", pattern):
        return frozenset(alternatives).__contains__
    return re.compile("|".join(map(translate, alternatives))).match


def _option(call: Call, pattern: str) -> Arg | None:
    """The word that gives an option which `pattern` describes."""
    spellings, equals, wanted = pattern.partition("=")
    for spelling in spellings.split("|"):
        name = call.options.name(spelling)
        if (word := call.parsed.given.get(name)) is None:
            continue
        values = call.parsed.values.get(name, [])
        if equals:
            if value := next((value for value in values if _glob(wanted)(value.lower())), None):
                return value
        elif not (values and "=" in word and values[-1].lower() in _SWITCHED_OFF):
            return word
    return None


def _excuses(call: Call, pattern: str) -> bool:
    """Whether such an option is given, and not undone by a `--no-` form that no table knows."""
    word = _option(call, pattern)
    return word is not None and f"--no-{word[2:]}" not in call.parsed.given


class _Shape:
    """The subcommand and options that an entry asks for."""

    def __init__(self, entry: Entry) -> None:
        self.subcommands = [subcommand.split() for subcommand in listed(entry.subcommand)]
        self._options = entry.options

    def match(self, call: Call) -> tuple[list[Arg], list[Arg]] | None:
        """The words that matched, and the operands after the subcommand."""
        if self._options and not call.parsed.given:
            return None
        options = []
        for pattern in self._options:
            if (word := _option(call, pattern)) is None:
                return None
            options.append(word)
        operands = call.parsed.operands
        for patterns in self.subcommands or [[]]:
            if (end := _subcommand_end(patterns, call)) is not None:
                return operands[end - 1 : end] + options if end else options, operands[end:]
        return None


def _subcommand_end(patterns: list[str], call: Call) -> int | None:
    operands, at, anywhere = call.parsed.operands, 0, False
    for pattern in patterns:
        if pattern == "**":
            anywhere = True
            continue
        matches = _glob(pattern)
        # An operand after an option that no table knows may be that option's value.
        while at < len(operands) and (not matches(operands[at].lower()) or pattern == "*"):
            if not (anywhere or at in call.parsed.doubtful):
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
            (access.PathPatterns(patterns), accessed, programs)
            for patterns, accessed, programs in (
                (rule.reads, access.reads, access.READERS),
                (rule.writes, access.writes, access.WRITERS),
            )
            if patterns
        ]
        self.programs = listed(rule.program) or {name for *_, programs in self.paths for name in programs}

    def causes(self, call: Call, project: str) -> list[Arg]:
        """The words for which `call` raises the rule's gate; the last is the one to name."""
        rule = self.rule
        if (found := self.shape.match(call)) is None:
            return []
        words, selected = found
        if rule.operands:
            matches = _glob("|".join(rule.operands))
            selected = [word for word in selected if matches(word.lower())]
        if self.paths:
            selected = list(self._accessed(call))
        if (rule.operands or self.paths) and not selected:
            return []
        if self.check:
            causes = list(self.check.causes(call, selected, project))
        else:
            causes = selected if rule.operands or self.paths else words or call.invocation.argv[:1]
        return [] if causes and any(_excuses(call, pattern) for pattern in rule.unless) else causes

    def _accessed(self, call: Call) -> Iterator[Arg]:
        for patterns, accessed, programs in self.paths:
            for word in accessed(call) if call.program in programs else ():
                if word and patterns.matches(path := call.invocation.path(word)):
                    yield arg(path, word.span)


class ExemptionMatcher:
    def __init__(self, exemption: Exemption) -> None:
        self.exemption = exemption
        self._shape = _Shape(exemption)

    def covers(self, call: Call, gate: str) -> bool:
        exemption = self.exemption
        if gate != exemption.gate or call.program not in listed(exemption.program):
            return False
        if any(key.startswith(_REDIRECTING) for key in call.config):
            return False
        if (found := self._shape.match(call)) is None:
            return False
        named = (pattern.partition("=")[0].split("|") for pattern in exemption.options + exemption.optional)
        if not call.parsed.given.keys() <= {call.options.name(name) for names in named for name in names}:
            return False
        for pattern in exemption.options + exemption.optional:
            spellings, equals, wanted = pattern.partition("=")
            values = call.parsed.all(*map(call.options.name, spellings.split("|"))) if equals else ()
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
