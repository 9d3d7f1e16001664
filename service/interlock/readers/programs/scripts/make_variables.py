"""Make's variables and functions, as far as a makefile's own text decides them."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from interlock.model.paths import resolve
from interlock.model.text import UNKNOWN
from interlock.readers.invocation import Invocation
from interlock.readers.limits import Budget

_BRACKETS = re.compile(r"[(){},]")
_FUNCTION = re.compile(r"([a-z-]+)[ \t]+(.*)", re.DOTALL)
_SUFFIX_CHANGE = re.compile(r"([^:\s]+):([^=]*)=(.*)", re.DOTALL)


def _patsubst(pattern: str, replacement: str, text: str) -> str:
    before, _, after = pattern.partition("%")

    def changed(word: str) -> str:
        if "%" not in pattern:
            return replacement if word == pattern else word
        if word.startswith(before) and word.endswith(after):
            return replacement.replace("%", word.removeprefix(before).removesuffix(after), 1)
        return word

    return " ".join(map(changed, text.split()))


_TEXT_FUNCTIONS: dict[tuple[str, int], Callable[..., str]] = {
    ("strip", 1): str.strip,
    ("wildcard", 1): str.strip,
    ("sort", 1): lambda text: " ".join(sorted(set(text.split()))),
    ("addprefix", 2): lambda prefix, text: _patsubst("%", f"{prefix}%", text),
    ("addsuffix", 2): lambda suffix, text: _patsubst("%", f"%{suffix}", text),
    ("subst", 3): lambda old, new, text: text.replace(old, new) if old else text,
    ("patsubst", 3): _patsubst,
}
"""By name and number of arguments."""


class Variables:
    """A variable that is not defined is unknown, since the environment may supply it."""

    def __init__(
        self,
        overrides: Mapping[str, str],
        goals: list[str],
        folder: str,
        invocation: Invocation,
        budget: Budget,
    ) -> None:
        self.shell_calls: list[str] = []
        """The commands of `$(shell ...)` that have been expanded and not yet collected."""
        self._overrides = overrides
        self._invocation = invocation
        self._budget = budget
        self._folder = folder
        self._exported = set(overrides)
        self._expanding: set[str] = set()
        self._definitions = {
            "MAKE": "make",
            "RM": "rm -f",
            "CURDIR": folder,
            "PWD": invocation.cwd,
            "HOME": invocation.scope.scalar("HOME") or UNKNOWN,
            "MAKECMDGOALS": " ".join(goals),
            **overrides,
        }

    def assign(self, name: str, operator: str, text: str, is_sure: bool) -> None:
        """An assignment under a condition that cannot be decided is not sure, and its value is unknown."""
        old = self._definition(name)
        if name in self._overrides or (operator == "?=" and old is not None):
            return
        if operator == "!=":
            self.shell_calls.append(self.expand(text))
            text = UNKNOWN
        elif ":" in operator:
            text = self.expand(text).replace("$", "$$")
        if not is_sure and text != old:
            text = UNKNOWN
        self._definitions[name] = f"{old} {text}" if operator == "+=" and old else text
        self._budget.produce(len(self._definitions[name]))

    def export(self, name: str) -> None:
        self._exported.add(name)

    def exported(self) -> dict[str, str]:
        self._budget.step(len(self._exported))
        return {name: self._value(name) for name in self._exported}

    def is_defined(self, name: str) -> bool:
        return bool(self._definition(name))

    @contextmanager
    def bound(self, values: Mapping[str, str]) -> Iterator[None]:
        """Give some variables a value for a while, as a rule, `call` and `foreach` do."""
        hidden = {name: self._definitions.get(name) for name in values}
        self._definitions.update({name: value.replace("$", "$$") for name, value in values.items()})
        try:
            yield
        finally:
            for name, definition in hidden.items():
                if definition is None:
                    del self._definitions[name]
                else:
                    self._definitions[name] = definition

    def expand(self, text: str) -> str:
        pieces = []
        at = 0
        while (dollar := text.find("$", at)) >= 0:
            self._budget.step()
            pieces.append(text[at:dollar])
            opener = text[dollar + 1 : dollar + 2]
            if opener in ("(", "{"):
                end = _end_of_brackets(text, dollar + 1)
                with self._budget:
                    pieces.append(self._reference(text[dollar + 2 : end]))
                at = end + 1
            else:
                pieces.append("$" if opener == "$" else self._value(opener))
                at = dollar + 2
            self._budget.produce(len(pieces[-1]))
        return "".join(pieces) + text[at:]

    def _definition(self, name: str) -> str | None:
        return self._definitions.get(name, self._invocation.env(name))

    def _value(self, name: str) -> str:
        definition = self._definition(name)
        if definition is None or name in self._expanding:
            return UNKNOWN
        self._expanding.add(name)
        try:
            return self.expand(definition)
        finally:
            self._expanding.remove(name)

    def _reference(self, inside: str) -> str:
        if call := _FUNCTION.fullmatch(inside):
            return self._call(call[1], call[2])
        name = self.expand(inside)
        if change := _SUFFIX_CHANGE.fullmatch(name):
            stem = "" if "%" in change[2] else "%"
            return self._apply("patsubst", [stem + change[2], stem + change[3], self._value(change[1])])
        return self._value(name)

    def _call(self, function: str, text: str) -> str:
        match function, split_arguments(text):
            case "shell", _:
                command = self.expand(text)
                self.shell_calls.append(command)
                return self._folder if command.strip() == "pwd" else UNKNOWN
            case (("info" | "warning" | "error"), _):
                return ""
            case (("abspath" | "realpath"), _):
                return " ".join(resolve(self._folder, word) for word in self.expand(text).split())
            case "call", [name, *arguments]:
                with self.bound({str(at): self.expand(each) for at, each in enumerate(arguments, 1)}):
                    return self._value(self.expand(name).strip())
            case "foreach", [name, words, *body]:
                return " ".join(self._turns(name.strip(), self.expand(words).split(), ",".join(body)))
            case "if", [condition, chosen, *otherwise] if UNKNOWN not in (test := self.expand(condition)):
                return self.expand(chosen if test.strip() else ",".join(otherwise))
            case _, arguments if (function, len(arguments)) in _TEXT_FUNCTIONS:
                return self._apply(function, [self.expand(argument) for argument in arguments])
        return UNKNOWN

    def _apply(self, function: str, arguments: list[str]) -> str:
        # The result can be as long as the text times what is put into it, so that is paid for first.
        *additions, text = arguments
        count = text.count(additions[0]) if function == "subst" else len(text.split())
        self._budget.produce(count * sum(map(len, additions)))
        return _TEXT_FUNCTIONS[function, len(arguments)](*arguments)

    def _turns(self, name: str, words: list[str], body: str) -> Iterator[str]:
        for word in words:
            self._budget.produce(len(body))
            with self.bound({name: word}):
                yield self.expand(body)


def _end_of_brackets(text: str, start: int) -> int:
    opener = text[start]
    closer = ")" if opener == "(" else "}"
    depth = 0
    for mark in _BRACKETS.finditer(text, start):
        if mark[0] == opener:
            depth += 1
        elif mark[0] == closer:
            depth -= 1
        if depth == 0:
            return mark.start()
    return len(text)


def split_arguments(text: str) -> list[str]:
    """Split at the commas that are in no brackets."""
    arguments = []
    depth = start = 0
    for mark in _BRACKETS.finditer(text):
        if mark[0] in "({":
            depth += 1
        elif mark[0] in ")}":
            depth -= 1
        elif depth == 0:
            arguments.append(text[start : mark.start()])
            start = mark.end()
    return [*arguments, text[start:]]
