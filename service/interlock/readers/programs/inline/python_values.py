"""The strings and lists of strings that a Python expression may be, as far as the code spells them out."""

import ast
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from interlock.model.text import UNKNOWN
from interlock.readers.programs.inline.acts import (
    SOME_TEMP_FOLDER,
    Code,
    Value,
    added,
    combinations,
    distinct,
    environments,
    flattened,
    joined_path,
    with_home,
    words_of,
)
from interlock.readers.programs.inline.python_names import ANYTHING, LISTS_FILES, Names
from interlock.readers.programs.wrappers import split_quoted

UNKNOWN_NAME = "__unknown__"
"""Stands in the code for text that the shell did not reveal."""

_JOINS_A_PATH = frozenset(
    {
        "pathlib.Path",
        "os.path.join",
        "os.path.abspath",
        "os.path.realpath",
        "os.path.normpath",
        "os.fspath",
        "str",
    }
)
_KEEPS_ITS_TEXT = frozenset({"resolve", "absolute", "as_posix", "strip"})
_OTHER_PLACEHOLDER = {"%s": re.compile(r"%(?:\(\w+\))?[sdr]"), "{}": re.compile(r"\{\w[^{}]*\}")}
"""For each way to fill a template, the placeholders that are not filled by position."""
_WILDCARDS = re.compile(r"(?:\*\*/|[*?]|\[[^]]*+\]?)++")
_FIXED_RESULTS = {
    "os.getcwd": ".",
    "pathlib.Path.cwd": ".",
    "tempfile.mkdtemp": SOME_TEMP_FOLDER,
    "tempfile.gettempdir": SOME_TEMP_FOLDER,
    "tempfile.TemporaryDirectory": SOME_TEMP_FOLDER,
}


class Values:
    def __init__(self, names: Names, code: Code) -> None:
        self._names = names
        self._code = code
        self._budget = code.budget
        self._variables: dict[str, list[Value]] = {"__file__": [code.path]}

    def of(self, node: ast.expr) -> list[Value]:
        self._budget.step()
        with self._budget:
            return distinct(self._values(node), self._budget)

    def texts(self, node: ast.expr) -> list[str]:
        return ["".join(value) for value in self.of(node)]

    def environments(self, node: ast.expr | None) -> Iterator[dict[str, str]]:
        """The variables that the code sets for a child, in `os.environ` or in the mapping `node`."""
        entries = list(self._names.entries["os.environ"])
        if node is not None:
            entries += self._names.entries[self._names.full_name(node)]
            for source in self._names.bound(node):
                entries += _entries(source)
        settings: dict[str, list[str]] = defaultdict(list)
        for name, value in entries:
            settings[name] += self.texts(value)
        return environments(settings, self._budget)

    def _each_way(self, nodes: list[ast.expr]) -> Iterator[tuple[Value, ...]]:
        return combinations([self.of(node) for node in nodes], self._budget)

    def _values(self, node: ast.expr) -> Iterator[Value]:
        match node:
            case ast.Constant(str(text)):
                yield text.replace(UNKNOWN_NAME, UNKNOWN)
            case ast.Name(name):
                yield from self._variable(name)
            case ast.List(items) | ast.Tuple(items):
                yield from map(flattened, self._each_way(items))
            case ast.JoinedStr(parts):
                yield from ("".join(flattened(values)) for values in self._each_way(parts))
            case ast.FormattedValue(value) | ast.Starred(value):
                yield from self.of(value)
            case ast.IfExp(_, chosen, otherwise) | ast.BoolOp(ast.Or(), [chosen, otherwise]):
                yield from self.of(chosen) + self.of(otherwise)
            case ast.BinOp():
                yield from self._operation(node)
            case ast.Attribute() | ast.Subscript():
                yield from self._member(node)
            case ast.Call():
                yield from self._result(node)

    def _variable(self, name: str) -> list[Value]:
        """Each binding as it is, and with all that is ever appended to it."""
        if name not in self._variables:
            self._variables[name] = [UNKNOWN]  # That is all that its own definition can know of it.
            bindings = self._names.bindings.get(name, ())
            values = distinct((value for node in bindings for value in self.of(node)), self._budget)
            grown = values
            for addition in self._names.additions.get(name, ()):
                pairs = combinations([grown, self.of(addition)], self._budget)
                grown = distinct((added(*pair) for pair in pairs), self._budget)
            self._variables[name] = values + grown
        return self._variables[name]

    def _operation(self, node: ast.BinOp) -> Iterator[Value]:
        if isinstance(node.op, ast.Add):
            # A long sum nests to its left, and is no deeper for that.
            terms: list[ast.expr] = []
            rest: ast.expr = node
            while isinstance(rest, ast.BinOp) and isinstance(rest.op, ast.Add):
                terms.append(rest.right)
                rest = rest.left
            for values in self._each_way([rest, *reversed(terms)]):
                words = flattened(values)
                yield "".join(words) if all(isinstance(value, str) for value in values) else words
        elif isinstance(node.op, ast.Mod):
            yield from self._filled(node.left, "%s", node.right)
        elif isinstance(node.op, ast.Div):
            yield from self._path([node.left, node.right])

    def _member(self, node: ast.Attribute | ast.Subscript) -> Iterator[Value]:
        full_name = self._names.full_name
        match node:
            case ast.Attribute() if full_name(node) == "sys.executable":
                yield "python"
            case ast.Attribute(ast.Name("args"), option):
                yield from self._given(option)
            case ast.Attribute(path, "parent"):
                yield from self._above(path, 1)
            case ast.Subscript(ast.Attribute(path, "parents"), ast.Constant(int(place))):
                yield from self._above(path, place + 1)
            case ast.Subscript(owner, ast.Constant("HOME")) if full_name(owner) == "os.environ":
                yield self._code.home
            case ast.Subscript(owner, ast.Constant(int(place))) if full_name(owner) == "sys.argv":
                yield from self._code.arguments[place - 1 : place]
            case ast.Subscript(owner, key):
                for source in self._names.bound(owner):
                    yield from (value for item in _picked(source, key) for value in self.of(item))

    def _given(self, option: str) -> Iterator[str]:
        """What argparse would put in `args.OPTION`, if the script's arguments give it."""
        spelling = f"--{option.replace('_', '-')}"
        for word, following in pairwise([*self._code.arguments, UNKNOWN]):
            name, equals, value = word.partition("=")
            if name == spelling:
                yield value if equals else following

    def _result(self, call: ast.Call) -> Iterator[Value]:
        function = self._names.full_name(call.func)
        match function, call.args:
            case _ if function in _FIXED_RESULTS:
                yield _FIXED_RESULTS[function]
            case _, [_, *_] if function in _JOINS_A_PATH:
                yield from self._path(call.args)
            case "shlex.split", [text]:
                yield from (tuple(split_quoted(each)) for each in self.texts(text))
            case "shlex.join", [words]:
                yield from (shlex.join(words_of(value)) for value in self.of(words))
            case (("glob.glob" | "glob.iglob"), [pattern, *_]):
                yield from map(_any_match, self.texts(pattern))
            case "os.path.dirname", [path]:
                yield from self._above(path, 1)
            case "os.path.expanduser", [path]:
                yield from (with_home(text, self._code.home) for text in self.texts(path))
            case ("pathlib.Path.home", _) | ("os.getenv" | "os.environ.get", [ast.Constant("HOME"), *_]):
                yield self._code.home
            case _ if isinstance(call.func, ast.Attribute):
                yield from self._method_result(call.func.value, call.func.attr, call.args)

    def _method_result(self, owner: ast.expr, method: str, arguments: list[ast.expr]) -> Iterator[Value]:
        match method, arguments, owner:
            case _, [], _ if method in _KEEPS_ITS_TEXT:
                yield from self.texts(owner)
            case "expanduser", [], _:
                yield from (with_home(text, self._code.home) for text in self.texts(owner))
            case "glob" | "rglob", [ast.Constant(str(pattern))], _:
                below = _any_match(f"**/{pattern}" if method == "rglob" else pattern)
                yield from (f"{text}/{below.removeprefix('./')}" for text in self.texts(owner))
            case _ if method in LISTS_FILES:
                yield from (f"{text}/{UNKNOWN}" for text in self.texts(owner))
            case "joinpath", _, _:
                yield from self._path([owner, *arguments])
            case "format", _, _:
                yield from self._filled(owner, "{}", ast.List(arguments))
            case "split", [] | [ast.Constant(" ")], _:
                yield from (tuple(text.split()) for text in self.texts(owner))
            case "join", [words], ast.Constant(str(separator)):
                yield from (separator.join(words_of(value)) for value in self.of(words))

    def _path(self, names: list[ast.expr]) -> Iterator[str]:
        return (joined_path(flattened(values)) for values in self._each_way(names))

    def _above(self, path: ast.expr, levels: int) -> Iterator[str]:
        for text in self.texts(path):
            kept = text.split("/")[:-levels]
            if kept:
                yield "/".join(kept) or "/"
            else:
                yield "." if levels == 1 and text not in (".", "..") and UNKNOWN not in text else UNKNOWN

    def _filled(self, template: ast.expr, placeholder: str, fillers: ast.expr) -> Iterator[str]:
        for text, values in self._each_way([template, fillers]):
            remaining = iter(words_of(values))
            first, *pieces = "".join(text).split(placeholder)
            filled = first + "".join(next(remaining, UNKNOWN) + piece for piece in pieces)
            yield _OTHER_PLACEHOLDER[placeholder].sub(UNKNOWN, filled)


def _any_match(glob: str) -> str:
    """A path that a glob matches, with unknown text for its wildcards."""
    path = _WILDCARDS.sub(UNKNOWN, glob)
    return f"./{path}" if path.startswith(UNKNOWN) and not glob.startswith(UNKNOWN) else path


def _entries(mapping: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    """The keys and values that `{...}` or `dict(...)` spells out."""
    if isinstance(mapping, ast.Dict):
        pairs = zip(mapping.keys, mapping.values, strict=True)
        yield from ((str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant))
    elif isinstance(mapping, ast.Call):
        yield from ((keyword.arg, keyword.value) for keyword in mapping.keywords if keyword.arg)


def _picked(container: ast.expr, key: ast.expr) -> list[ast.expr]:
    """What `container[key]` may be."""
    match container, key:
        case ast.Dict(), ast.Constant(wanted):
            return [value for name, value in _entries(container) if name == str(wanted)] or [ANYTHING]
        case ast.Dict(_, values), _:
            return values
        case ast.List(items) | ast.Tuple(items), ast.Constant(int(place)):
            return items[place : place + 1]
        case ast.List(items) | ast.Tuple(items), ast.Name():
            return items
    return [ANYTHING]
