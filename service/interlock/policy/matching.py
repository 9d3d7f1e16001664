"""Matching one rule or exception against one command line."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase, translate
from functools import cache

from interlock.model.effects import Access, FileEffect
from interlock.model.text import UNKNOWN, Arg, arg, has_glob
from interlock.policy.checks import CHECKS
from interlock.policy.folder_contents import misses_listed_files
from interlock.policy.path_patterns import PathPatterns
from interlock.policy.rules import CallPattern, Exemption, Rule, listed
from interlock.readers.programs import access
from interlock.readers.programs.command_line import CommandLine

ANY_WORDS = "**"
"""In a subcommand, it stands for any number of words."""

_SWITCHED_OFF = ("false", "none", "no", "0")
_REDIRECTING_SETTINGS = ("remote.", "push.", "branch.", "url.")
"""Git settings that may send a push somewhere other than its operands say."""


@cache
def glob_test(pattern: str) -> Callable[[str], object]:
    """Tests a word in lower case against globs that have `|` between them."""
    alternatives = pattern.lower().split("|")
    if not has_glob(pattern):
        return frozenset(alternatives).__contains__
    return re.compile("|".join(map(translate, alternatives))).match


@dataclass(frozen=True, slots=True)
class OptionPattern:
    """An option as a rule writes it, such as `-f|--force` or `--method=delete`."""

    spellings: tuple[str, ...]
    value: str | None

    @classmethod
    def parse(cls, text: str) -> "OptionPattern":
        spellings, equals, value = text.partition("=")
        return cls(tuple(spellings.split("|")), value if equals else None)

    def find(self, command_line: CommandLine) -> Arg | None:
        """The word that gives this option, or that gives its value if one is wanted."""
        parsed = command_line.parsed
        if not parsed.given:
            return None
        for name in map(command_line.options.name, self.spellings):
            word = parsed.given.get(name)
            if word is None:
                continue
            values = parsed.values.get(name, [])
            if self.value is not None:
                is_wanted = glob_test(self.value)
                if value := next((value for value in values if is_wanted(value.lower())), None):
                    return value
            elif not (values and "=" in word and values[-1].lower() in _SWITCHED_OFF):
                return word
        return None

    def excuses(self, command_line: CommandLine) -> bool:
        """Whether this option is given, and not undone by a `--no-` form that no table knows."""
        word = self.find(command_line)
        return word is not None and f"--no-{word[2:]}" not in command_line.parsed.given


class Shape:
    """The subcommand and options that a rule or an exception asks for."""

    def __init__(self, pattern: CallPattern) -> None:
        self.subcommands = [subcommand.split() for subcommand in listed(pattern.subcommand)]
        self.options = [OptionPattern.parse(option) for option in pattern.options]

    def match(self, command_line: CommandLine) -> tuple[list[Arg], list[Arg]] | None:
        """The words that matched, and the operands that follow the subcommand."""
        options = []
        for option in self.options:
            word = option.find(command_line)
            if word is None:
                return None
            options.append(word)
        operands = command_line.parsed.operands
        if not self.subcommands:
            return options, operands
        for globs in self.subcommands:
            end = _subcommand_end(globs, operands)
            if end is not None:
                return operands[:end][-1:] + options, operands[end:]
        return None


def _subcommand_end(globs: list[str], operands: list[Arg]) -> int | None:
    """How many operands the subcommand takes up, if they start with it."""
    at, may_skip = 0, False
    for glob in globs:
        if glob == ANY_WORDS:
            may_skip = True
            continue
        is_wanted = glob_test(glob)
        while may_skip and at < len(operands) and not is_wanted(operands[at].lower()):
            at += 1
        if at == len(operands) or not is_wanted(operands[at].lower()):
            return None
        at, may_skip = at + 1, False
    return at


@dataclass(frozen=True, slots=True)
class GuardedPaths:
    patterns: PathPatterns
    accesses: frozenset[Access]
    programs: frozenset[str]
    """The programs that can access a file in one of those ways."""


def _guarded_paths(rule: Rule) -> list[GuardedPaths]:
    kinds = (
        (rule.reads, {Access.READ}, access.READERS),
        (rule.writes, set(Access) - {Access.READ}, access.WRITERS),
        (rule.deletes, {Access.DELETE, Access.OVERWRITE}, access.DESTROYERS),
    )
    return [
        GuardedPaths(PathPatterns(patterns), frozenset(accesses), programs)
        for patterns, accesses, programs in kinds
        if patterns
    ]


class RuleMatcher:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.shape = Shape(rule)
        self.check = CHECKS[rule.check] if rule.check else None
        self.paths = _guarded_paths(rule)
        named = {program.lower() for program in listed(rule.program)}
        self.programs = named or {program for guarded in self.paths for program in guarded.programs}
        self._excuses = [OptionPattern.parse(option) for option in rule.unless]

    def compile(self) -> None:
        """Do now what the first match would."""
        globs = [glob for subcommand in self.shape.subcommands for glob in subcommand]
        globs += (option.value for option in self.shape.options + self._excuses if option.value)
        globs += ("|".join(each) for each in (self.rule.operands, self.rule.unless_operands))
        for glob in globs:
            glob_test(glob)
        for guarded in self.paths:
            guarded.patterns.compile()

    def causes(self, command_line: CommandLine, files: Sequence[FileEffect]) -> list[Arg]:
        """The words for which a run with these effects raises the rule's gate. The last is the one to name.

        An option that no table knows is read both with and without a value, and either reading counts.
        """
        paths = self._reached_paths(files, command_line) if files else []
        if self.paths and not paths:
            return []
        if not command_line.parsed.doubtful:
            return self._causes(command_line, paths)
        for parsed in command_line.parsed.readings():
            if causes := self._causes(replace(command_line, parsed=parsed), paths):
                return causes
        return []

    def _reached_paths(self, files: Sequence[FileEffect], command_line: CommandLine) -> list[Arg]:
        home = command_line.invocation.site.home
        looks_into_folders = self.check is not None and self.check.looks_into_folders
        return [
            effect.path
            for guarded in self.paths
            for effect in files
            if effect.access in guarded.accesses and guarded.patterns.are_reached_by(effect, home)
            if not (looks_into_folders and misses_listed_files(effect, guarded.patterns, command_line))
        ]

    def _causes(self, command_line: CommandLine, paths: list[Arg]) -> list[Arg]:
        rule = self.rule
        matched = self.shape.match(command_line)
        if matched is None:
            return []
        words, operands = matched
        selected = paths or _selected(operands, rule.operands)
        if rule.operands and not selected:
            return []
        if self._is_excused(command_line):
            return []
        variables = [_variable(command_line, pattern) for pattern in rule.env]
        if None in variables:
            return []
        if self.check:
            return list(self.check.causes(command_line, selected, command_line.invocation.site.project))
        if rule.operands or paths:
            return selected
        return [*words, *filter(None, variables)] or command_line.invocation.argv[:1]

    def _is_excused(self, command_line: CommandLine) -> bool:
        globs = self.rule.unless_operands
        if globs and _selected(command_line.parsed.operands, globs):
            return True
        has_options = bool(command_line.parsed.given)
        return has_options and any(option.excuses(command_line) for option in self._excuses)


def _variable(command_line: CommandLine, pattern: str) -> Arg | None:
    """The setting of a variable that `pattern` describes, as a word at the program's place."""
    names, equals, wanted = pattern.partition("=")
    for name in names.split("|"):
        value = command_line.invocation.env(name)
        if value is not None and (not equals or glob_test(wanted)(value.lower())):
            return arg(name, command_line.invocation.argv[0].span)
    return None


def _selected(operands: list[Arg], globs: tuple[str, ...]) -> list[Arg]:
    """The operands that match one of `globs`, or all if there are none."""
    if not globs:
        return operands
    is_wanted = glob_test("|".join(globs))
    return [word for word in operands if is_wanted(word.lower())]


class ExemptionMatcher:
    def __init__(self, exemption: Exemption) -> None:
        self.exemption = exemption
        self._shape = Shape(exemption)
        self._programs = {program.lower() for program in listed(exemption.program)}
        self._allowed = [OptionPattern.parse(option) for option in exemption.options + exemption.optional]

    def covers(self, command_line: CommandLine, gate: str) -> bool:
        if gate != self.exemption.gate or command_line.program not in self._programs:
            return False
        if any(key.startswith(_REDIRECTING_SETTINGS) for key in command_line.config):
            return False
        matched = self._shape.match(command_line)
        return (
            matched is not None and self._allows_options(command_line) and self._allows_operands(matched[1])
        )

    def _allows_options(self, command_line: CommandLine) -> bool:
        allowed: set[str] = set()
        for option in self._allowed:
            names = list(map(command_line.options.name, option.spellings))
            allowed.update(names)
            if option.value is not None:
                values = command_line.parsed.all(*names)
                if not all(_is_exactly(value.lower(), option.value.lower()) for value in values):
                    return False
        return command_line.parsed.given.keys() <= allowed

    def _allows_operands(self, operands: list[Arg]) -> bool:
        globs = self.exemption.operands
        if not globs:
            return not operands
        if len(operands) < len(globs):
            return False
        return all(_is_exactly(word, globs[min(at, len(globs) - 1)]) for at, word in enumerate(operands))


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
