"""The recipes that `make` runs from a makefile that the command itself supplies."""

import re
from collections import defaultdict
from collections.abc import Iterator

from interlock.model.text import UNKNOWN, arg, cover
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.limits import Budget
from interlock.readers.programs.options import Options

MAKERS = ("make", "gmake")

_OPTIONS = Options(
    "f|makefile|file= C|directory= I|include-dir= o|old-file= W|what-if= j|jobs? l|load-average?"
    " n|just-print|recon|dry-run q|question t|touch"
)
_DEFAULT_FILES = ("GNUmakefile", "makefile", "Makefile")
_VARIABLE = re.compile(r"(?:export +)?(\w+) *[:?+]*= *(.*)")
_RULE = re.compile(r"([^\s#:=][^#:=]*)::?([^#;]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$(?:[({]([^(){}]*)[)}]|(.))")


def launches(invocation: Invocation, budget: Budget) -> Iterator[Launch]:
    parsed = _OPTIONS.parse(invocation.argv[1:])
    folder = parsed.last("--directory") or "."
    names = [*parsed.all("--file")] or _DEFAULT_FILES
    texts = (invocation.read(name if name[:1] in "-/" else f"{folder}/{name}") for name in names)
    text = "\n".join(filter(None, texts))
    if not text or parsed.first("--dry-run", "--question", "--touch"):
        return
    makefile = _Makefile(text, budget)
    makefile.variables |= (word.partition("=")[::2] for word in parsed.operands if "=" in word)
    goals = [word for word in parsed.operands if "=" not in word and not word.isdecimal()]
    for line in makefile.lines_for([*goals]):
        yield Launch(shell_argv(arg(line, cover(*invocation.argv))), cwd=folder, inherits_stdin=False)


class _Makefile:
    def __init__(self, text: str, budget: Budget) -> None:
        self.variables = {"MAKE": "make"}
        self._budget = budget
        self._rules: dict[str, list[tuple[list[str], list[str]]]] = defaultdict(list)
        """For each target, its prerequisites and recipes."""
        recipe: list[str] = []
        for line in text.replace("\\\n", " ").split("\n"):
            budget.step()
            if line.startswith("\t"):
                recipe.append(line)
            elif variable := _VARIABLE.fullmatch(line):
                self.variables[variable[1]] = self._expanded(variable[2])
            elif rule := _RULE.match(line):
                needed, recipe = self._expanded(rule[2]).split(), [rule[3] or ""]
                for target in self._expanded(rule[1]).split():
                    self._rules[target].append((needed, recipe))

    def lines_for(self, goals: list[str]) -> Iterator[str]:
        pending = goals or [target for target in self._rules if not target.startswith(".")][:1]
        while pending:
            for needed, recipe in self._rules.pop(pending.pop(), ()):
                self._budget.step(len(needed) + len(recipe))
                pending += needed
                lines = (self._expanded(line).lstrip("\t @+-") for line in recipe)
                yield from (line for line in lines if line and not line.startswith(UNKNOWN))

    def _expanded(self, text: str) -> str:
        def value(reference: re.Match[str]) -> str:
            found = "$" if reference[2] == "$" else self.variables.get(reference[1] or reference[2], UNKNOWN)
            self._budget.produce(len(found))
            return found

        return _REFERENCE.sub(value, text)
