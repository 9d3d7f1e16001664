"""The strings and lists of strings that an expression among tokens may be.

A literal is followed through variables, loops and the parameters of helpers, regardless of order and scope.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from interlock.model.text import UNKNOWN, unescape
from interlock.readers.programs.inline.acts import (
    SOME_TEMP_FOLDER,
    Code,
    Value,
    added,
    combinations,
    distinct,
    flattened,
    joined_path,
    with_home,
    words_of,
)
from interlock.readers.programs.inline.tokens import Tokens, is_name, is_string

_INTERPOLATION = re.compile(r"[$#]\{([^{}]*)\}")
_PREFIXES = frozenset({"*", "...", "@", "await", "new", "my"})
_KEEPS_ITS_TEXT = frozenset({"trim", "toString", "filter", "to_s"})
_MODULES = frozenset({"path", "os", "fs"})
_TEMP_FUNCTIONS = frozenset({"tmpdir", "mkdtemp", "mkdtempSync", "mktmpdir"})


class TokenValues:
    def __init__(self, tokens: Tokens, code: Code, joiner: str) -> None:
        """`joiner` is the operator that joins two strings."""
        self._tokens = tokens
        self._code = code
        self._budget = code.budget
        self._joiner = joiner
        self._bindings: dict[str, list[Callable[[], list[Value]]]] = defaultdict(list)
        folder = code.path.rpartition("/")[0] or "."
        self._variables: dict[str, list[Value]] = {
            **{name: [folder] for name in ("__dirname", "import.meta.dirname", "import.meta.dir")},
            **{name: [code.home] for name in ("process.env.HOME", "Dir.home")},
        }
        self._note_bindings()

    def of(self, start: int) -> list[Value]:
        return self._expression(start)[0]

    def texts(self, start: int) -> list[str]:
        return ["".join(value) for value in self.of(start)]

    def argument_places(self, name: int) -> list[int]:
        """Where each argument of a call starts. Ruby and Perl need no brackets around them."""
        tokens = self._tokens
        if tokens[name + 1] == "(":
            return tokens.parts(name + 1)
        at = name + 2 if tokens[name + 1] == "," and is_string(tokens[name]) else name + 1
        places = []
        while is_string(tokens[at]) or is_name(tokens[at]) or tokens[at] in _PREFIXES:
            places.append(at)
            at = self._expression(at)[1]
            if tokens[at] != ",":
                break
            at += 1
        return places

    def lists(self, places: list[int]) -> list[Value]:
        """The expressions at `places`, as one list."""
        choices = combinations([self.of(at) for at in places], self._budget)
        return distinct(map(flattened, choices), self._budget)

    def _note_bindings(self) -> None:
        tokens = self._tokens
        parameters: dict[str, list[int]] = {}
        for at, name in enumerate(tokens.texts):
            if not is_name(name):
                continue
            if (places := self._parameter_places(at)) is not None:
                parameters[name] = places
            elif tokens[at + 1] == "=":
                self._bindings[name].append(partial(self.of, at + 2))
            elif tokens[at + 1] == "of":
                self._bindings[name].append(partial(self._items, at + 2))
        for at, name in enumerate(tokens.texts):
            if name in parameters and tokens[at - 1] != "function" and tokens[at + 1] == "(":
                self._bind_parameters(parameters[name], tokens.parts(at + 1))
            elif (name == "[" or is_name(name)) and tokens[tokens.after(at) + 1] in ("forEach", "map"):
                callback = tokens.after(at) + 3
                item = tokens[callback + 1] if tokens[callback] == "(" else tokens[callback]
                self._bindings[item].append(partial(self._items, at))

    def _parameter_places(self, name: int) -> list[int] | None:
        """Where the parameters stand, if a function is defined under the name at this place."""
        tokens = self._tokens
        if tokens[name - 1] == "function":
            return tokens.parts(name + 1)
        if tokens[name + 1] != "=":
            return None
        at = name + 3 if tokens[name + 2] == "async" else name + 2
        if tokens[at] == "function":
            return tokens.parts(at + 1)
        if tokens[tokens.after(at)] == "=>":
            return tokens.parts(at) if tokens[at] == "(" else [at]
        return None

    def _bind_parameters(self, parameters: list[int], arguments: list[int]) -> None:
        for place, (parameter, argument) in enumerate(zip(parameters, arguments, strict=False)):
            if self._tokens[parameter] == "...":
                self._bindings[self._tokens[parameter + 1]].append(partial(self.lists, arguments[place:]))
            else:
                self._bindings[self._tokens[parameter]].append(partial(self.of, argument))

    def _items(self, start: int) -> list[Value]:
        tokens = self._tokens
        if tokens[start] == "[":
            return [value for at in tokens.parts(start) for value in self.of(at)]
        lists = self._variable(tokens[start]) if tokens[start + 1] != "(" else [UNKNOWN]
        return [word for value in lists for word in words_of(value)]

    def _variable(self, name: str) -> list[Value]:
        if name not in self._variables:
            self._variables[name] = [UNKNOWN]  # That is all that its own definition can know of it.
            values = (value for binding in self._bindings.get(name, ()) for value in binding())
            self._variables[name] = distinct(values, self._budget)
        return self._variables[name]

    def _expression(self, start: int) -> tuple[list[Value], int]:
        """The values of the expression at `start`, and the place after it."""
        tokens = self._tokens
        self._budget.step()
        with self._budget:
            values, at = self._term(start)
            while tokens[at] == self._joiner:
                right, at = self._term(at + 1)
                pairs = combinations([values, right], self._budget)
                values = distinct((added(*pair) for pair in pairs), self._budget)
            if tokens[at] in ("||", "??"):
                others, at = self._expression(at + 1)
                values = values + others
            elif tokens[at] == "?":
                values, at = self._expression(at + 1)
                if tokens[at] == ":":
                    others, at = self._expression(at + 1)
                    values = values + others
            elif tokens[at] in ("==", "===", "!", "&", "<", ">"):
                values = [UNKNOWN]
        return values, at

    def _term(self, at: int) -> tuple[list[Value], int]:
        tokens = self._tokens
        while tokens[at] in _PREFIXES:
            at += 1
        values, at = self._name_or_call(at) if is_name(tokens[at]) else (self.literal(at), tokens.after(at))
        while tokens[at] == "[" or self._is_member(at):
            if tokens[at] == "[":
                values, at = [UNKNOWN], tokens.after(at)
                continue
            method, at = tokens[at + 1], at + 2
            arguments = tokens.parts(at) if tokens[at] == "(" else []
            values = self._method_result(values, method, arguments)
            if tokens[at] == "(":
                at = tokens.after(at)
        return values, at

    def _is_member(self, at: int) -> bool:
        """Whether a dot at this place names a member. In Perl and PHP it joins strings."""
        return self._tokens[at] == "." and self._joiner != "." and is_name(self._tokens[at + 1])

    def literal(self, at: int) -> list[Value]:
        tokens = self._tokens
        if is_string(tokens[at]):
            return distinct(self._interpolated(tokens[at]), self._budget)
        if tokens[at] == "(" and len(tokens.parts(at)) == 1:
            return self.of(at + 1)
        if tokens[at] in ("[", "("):
            return self.lists(tokens.parts(at))
        if tokens[at] == "{":  # Deno and Bun take a command's words in an object. Others hold only options.
            words = tokens.field(at, "args", "cmd")
            return [()] if words is None else self.of(words)
        return [UNKNOWN]

    def _interpolated(self, token: str) -> Iterator[str]:
        pieces = _INTERPOLATION.split(unescape(token[1:-1].replace("\\`", "`")))
        choices = [
            [" ".join(words_of(value)) for value in self._variable(piece.strip())] if at % 2 else [piece]
            for at, piece in enumerate(pieces)
        ]
        return map("".join, combinations(choices, self._budget))

    def _name_or_call(self, start: int) -> tuple[list[Value], int]:
        tokens = self._tokens
        names, at = [tokens[start]], start + 1
        if names == ["require"] and tokens[at] == "(":
            names, at = [tokens[at + 1].strip("'\"").removeprefix("node:")], tokens.after(at)
        elif names[0] in self._bindings and names[0] not in _MODULES and tokens[at] != "(":
            return self._variable(names[0]), at
        while self._is_member(at):
            names.append(tokens[at + 1])
            at += 2
        if tokens[at] == "(":
            return self._result(names, tokens.parts(at)), tokens.after(at)
        return self._variable(".".join(names)), at

    def _result(self, names: list[str], arguments: list[int]) -> list[Value]:
        match names:
            case ["join"] | ["path" | "File", *_, "join"]:
                return ["/".join(value) for value in map(words_of, self.lists(arguments))]
            case ["resolve"] | ["path", *_, "resolve"]:
                return [joined_path(words_of(value)) for value in self.lists(arguments)]
            case ["File", "expand_path"] if arguments:
                return [with_home(text, self._code.home) for text in self.texts(arguments[0])]
            case [*_, "homedir"]:
                return [self._code.home]
            case ["process", "cwd"]:
                return ["."]
            case [*_, name] if name in _TEMP_FUNCTIONS:
                return [SOME_TEMP_FOLDER]
        return [UNKNOWN]

    def _method_result(self, values: list[Value], method: str, arguments: list[int]) -> list[Value]:
        if method in _KEEPS_ITS_TEXT:
            return values
        if method == "join" and arguments:
            pairs = combinations([self.of(arguments[0]), values], self._budget)
            return distinct(("".join(glue).join(words_of(value)) for glue, value in pairs), self._budget)
        if method == "split":
            return [tuple("".join(value).split()) for value in values]
        return [UNKNOWN]
