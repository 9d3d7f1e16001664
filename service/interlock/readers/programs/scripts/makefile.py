"""A makefile's rules, and the recipes that a goal needs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from interlock.model.text import UNKNOWN
from interlock.readers.limits import Budget
from interlock.readers.programs.scripts.make_variables import Variables, split_arguments
from interlock.readers.programs.scripts.sources import Source

_LOGICAL_LINE = re.compile(r"(?:[^\\\n]|\\.?)*+\n?", re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)#.*", re.DOTALL)
_ASSIGNMENT = re.compile(
    r"(export +)?(?:override +)?([^\s:=?+!]++)[ \t]*+(:{0,3}=|[?+!]=)[ \t]*(.*)", re.DOTALL
)
_DEFINE = re.compile(r"(?:export +|override +)?define +([^\s:=?+]+).*")
_CONDITIONAL = re.compile(r"(else\b\s*)?(?:(ifn?eq|ifn?def)\b\s*(.*))?")
_INCLUDE = re.compile(r"[-s]?include\s+(.*)")


class Line(NamedTuple):
    source: Source
    number: int
    text: str


@dataclass(slots=True)
class _Rule:
    prerequisites: list[str]
    recipe: list[Line] = field(default_factory=list)


@dataclass(slots=True)
class _Conditional:
    """An open `ifeq` or the like. None stands for a condition that the text does not decide."""

    is_taken: bool | None
    was_any_taken: bool | None


class Makefile:
    def __init__(self, variables: Variables, budget: Budget, include: Callable[[str], Source | None]) -> None:
        self.shell_calls: list[Line] = []
        """The commands that make runs while it reads."""
        self._variables = variables
        self._budget = budget
        self._include = include
        self._read_paths: set[str] = set()
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        self._pattern_rules: list[tuple[str, _Rule]] = []
        self._target_values: dict[str, dict[str, str]] = defaultdict(dict)
        self._conditionals: list[_Conditional] = []
        self._open_rule: _Rule | None = None

    @property
    def has_one_shell(self) -> bool:
        return ".ONESHELL" in self._rules

    def read(self, source: Source) -> None:
        if source.path in self._read_paths:
            return
        self._read_paths.add(source.path)
        lines = _logical_lines(source)
        for line in lines:
            self._budget.step()
            is_recipe = line.text.startswith("\t") and self._open_rule is not None
            statement = _COMMENT.sub("", line.text.replace("\\\n", " ")).strip()
            if not is_recipe and (not statement or self._read_conditional(statement)):
                continue
            if not is_recipe and (define := _DEFINE.fullmatch(statement)):
                self._read_define(define[1], lines)
            elif self._is_taken() is False:
                continue
            elif is_recipe and self._open_rule:
                self._open_rule.recipe.append(line)
            else:
                self._read_statement(line._replace(text=statement))
                self.shell_calls += self._take_shell_calls(line)

    def recipes(self, goals: list[str]) -> Iterator[tuple[str, list[Line]]]:
        """Each target that the goals need, after its prerequisites, with the expanded lines of its recipe."""
        seen: set[str] = set()
        pending = [(goal, False) for goal in reversed(goals or self._default_goal())]
        while pending:
            target, is_ready = pending.pop()
            self._budget.step()
            if is_ready:
                yield (
                    target,
                    [
                        line
                        for rule, stem in self._rules_for(target)
                        for line in self._run(target, rule, stem)
                    ],
                )
            elif target not in seen:
                seen.add(target)
                pending.append((target, True))
                needed = [name for rule in self._rules.get(target, ()) for name in rule.prerequisites]
                pending += ((name, False) for name in reversed(needed))

    def _default_goal(self) -> list[str]:
        if self._variables.is_defined(".DEFAULT_GOAL"):
            return self._variables.expand("$(.DEFAULT_GOAL)").split()
        return [target for target in self._rules if not target.startswith(".") or "/" in target][:1]

    def _rules_for(self, target: str) -> list[tuple[_Rule, str]]:
        """The rules that have a recipe for `target`, each with the text that its `%` stands for."""
        if rules := [(rule, UNKNOWN) for rule in self._rules.get(target, ()) if rule.recipe]:
            return rules
        self._budget.produce(len(self._pattern_rules))
        for pattern, rule in self._pattern_rules:
            before, _, after = pattern.partition("%")
            # Whether a pattern's prerequisites can be made is not known, so only a rule with none is sure.
            is_sure = not any("%" in name for name in rule.prerequisites)
            if rule.recipe and is_sure and target.startswith(before) and target.endswith(after):
                return [(rule, target.removeprefix(before).removesuffix(after))]
        return []

    def _run(self, target: str, rule: _Rule, stem: str) -> Iterator[Line]:
        needed = " ".join(rule.prerequisites)
        automatic = {"@": target, "<": "".join(rule.prerequisites[:1]), "^": needed, "?": needed, "*": stem}
        with self._variables.bound(automatic | self._target_values[target]):
            for line in rule.recipe:
                expanded = self._variables.expand(line.text).replace("\\\n\t", "\\\n")
                yield from self._take_shell_calls(line)
                yield from (line._replace(text=text) for text in re.split(r"(?<!\\)\n", expanded))

    def _take_shell_calls(self, line: Line) -> list[Line]:
        calls, self._variables.shell_calls = self._variables.shell_calls, []
        return [line._replace(text=call) for call in calls]

    def _is_taken(self) -> bool | None:
        self._budget.produce(len(self._conditionals))
        states = {conditional.is_taken for conditional in self._conditionals}
        if False in states:
            return False
        return None if None in states else True

    def _read_conditional(self, statement: str) -> bool:
        if statement == "endif":
            del self._conditionals[-1:]
            return True
        found = _CONDITIONAL.fullmatch(statement)
        if not found:
            return False
        holds = self._holds(found[2], found[3]) if found[2] else True
        if not found[1] or not self._conditionals:
            self._conditionals.append(_Conditional(holds, holds))
            return True
        conditional = self._conditionals[-1]
        if conditional.was_any_taken is False:
            conditional.is_taken = conditional.was_any_taken = holds
        else:
            conditional.is_taken = False if conditional.was_any_taken or holds is False else None
        return True

    def _holds(self, directive: str, text: str) -> bool | None:
        wants_match = not directive.startswith("ifn")
        if directive.endswith("def"):
            return wants_match if self._variables.is_defined(self._variables.expand(text)) else None
        sides = split_arguments(text[1:-1]) if text.startswith("(") else [each[1:-1] for each in text.split()]
        values = [self._variables.expand(side).strip() for side in sides]
        if len(values) != 2 or UNKNOWN in "".join(values):
            return None
        return (values[0] == values[1]) == wants_match

    def _read_define(self, name: str, lines: Iterator[Line]) -> None:
        body = []
        for line in lines:
            if line.text.strip() == "endef":
                break
            body.append(line.text)
        if (is_taken := self._is_taken()) is not False:
            self._variables.assign(name, "=", "\n".join(body), is_sure=bool(is_taken))

    def _read_statement(self, line: Line) -> None:
        variables = self._variables
        self._open_rule = None
        if assignment := _ASSIGNMENT.fullmatch(line.text):
            name = variables.expand(assignment[2])
            variables.assign(name, assignment[3], assignment[4], is_sure=bool(self._is_taken()))
            if assignment[1]:
                variables.export(name)
        elif include := _INCLUDE.fullmatch(line.text):
            for source in filter(None, map(self._include, variables.expand(include[1]).split())):
                with self._budget:
                    self.read(source)
        elif line.text.startswith("export "):
            for name in line.text.split()[1:]:
                variables.export(name)
        else:
            self._read_rule(line)

    def _read_rule(self, line: Line) -> None:
        head, _, command = line.text.partition(";")
        names, colon, needed = self._variables.expand(head).partition(":")
        if not colon:
            return
        targets = names.split()
        if assignment := _ASSIGNMENT.fullmatch(needed.strip()):
            for target in targets:
                self._target_values[target][assignment[2]] = (
                    assignment[4] if assignment[3] != "+=" else UNKNOWN
                )
            return
        self._open_rule = rule = _Rule(needed.rpartition(":")[2].replace("|", " ").split())
        if command.strip():
            rule.recipe.append(line._replace(text=command))
        for target in targets:
            if "%" in target:
                self._pattern_rules.append((target, rule))
            elif UNKNOWN not in target:
                self._rules[target].append(rule)


def _logical_lines(source: Source) -> Iterator[Line]:
    """Lines with those that a backslash joins to them."""
    number = 1
    for text in _LOGICAL_LINE.findall(source.text):
        yield Line(source, number, text.removesuffix("\n"))
        number += text.count("\n")
