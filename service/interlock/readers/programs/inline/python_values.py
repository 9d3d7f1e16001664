"""The strings and lists of strings that a Python expression may be, as far as the code spells them out."""

import ast
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product

from interlock.model.paths import SOME_HOME
from interlock.model.text import UNKNOWN
from interlock.readers.limits import Budget
from interlock.readers.programs.wrappers import split_quoted

Value = str | list[str]

UNKNOWN_NAME = "__unknown__"
"""Stands in the code for text that the shell did not reveal."""
_MOST_VALUES = 256


class Module:
    """What each name may be bound to anywhere in the code, regardless of order and scope."""

    def __init__(self, tree: ast.Module, budget: Budget, star_imports: Mapping[str, Iterable[str]]) -> None:
        self.calls: list[ast.Call] = []
        self._budget = budget
        self._imports: dict[str, str] = {}
        self._bindings: dict[str, list[ast.expr]] = defaultdict(list)
        self._additions: dict[str, list[ast.expr]] = defaultdict(list)
        self._settings: dict[str, dict[str, ast.expr]] = defaultdict(dict)
        """What is stored by key in each mapping, such as `os.environ`."""
        self._resolving: set[str] = set()
        functions: dict[str, ast.arguments] = {}
        loops: list[tuple[str, ast.expr]] = []
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"), [value]):
                    self._additions[name].append(value)
                case ast.Call():
                    self.calls.append(node)
                case ast.Import(aliases):
                    self._imports |= {alias.asname or alias.name: alias.name for alias in aliases}
                case ast.ImportFrom(str(module), aliases):
                    for alias in aliases:
                        imported = star_imports.get(module, ()) if alias.name == "*" else [alias.name]
                        self._imports |= {alias.asname or each: f"{module}.{each}" for each in imported}
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self._bind(name, value)
                case ast.Assign([ast.Subscript(mapping, ast.Constant(str(key)))], value):
                    self._settings[self.name_of(mapping)][key] = value
                case ast.AugAssign(ast.Name(name), ast.Add(), value):
                    self._additions[name].append(value)
                case ast.For(ast.Name(name), items) | ast.comprehension(ast.Name(name), items):
                    loops.append((name, items))
                case ast.FunctionDef(name, parameters):
                    functions[name] = parameters
        self.calls.sort(key=lambda call: (call.lineno, call.col_offset))
        for name, items in loops:
            for source in self._bound(items):
                for item in source.elts if isinstance(source, ast.List | ast.Tuple) else ():
                    self._bind(name, item)
        for call in self.calls:
            if signature := functions.get(self.name_of(call.func)):
                for parameter, value in zip(signature.args, call.args, strict=False):
                    self._bind(parameter.arg, value)
                if signature.vararg:
                    self._bind(signature.vararg.arg, ast.List(call.args[len(signature.args) :]))

    def name_of(self, node: ast.expr) -> str:
        """A name or attribute in full, such as `subprocess.run`, however it was imported."""
        match node:
            case ast.Name(name):
                return self._imports.get(name, name)
            case ast.Attribute(ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]), name):
                return f"{module}.{name}"
            case ast.Attribute(ast.Name() | ast.Attribute(ast.Name()) as owner, name):
                return f"{self.name_of(owner)}.{name}"
        return ""

    def values(self, node: ast.expr) -> list[Value]:
        self._budget.step()
        with self._budget:
            values = list(islice(self._values(node), _MOST_VALUES)) or [UNKNOWN]
        self._budget.produce(sum(len("".join(value)) + len(value) for value in values))
        return values

    def texts(self, node: ast.expr) -> list[str]:
        return ["".join(value) for value in self.values(node)]

    def environment(self, node: ast.expr | None) -> dict[str, str]:
        """The variables that the code sets for a child, in `os.environ` or in the mapping `node`."""
        settings = dict(self._settings["os.environ"])
        for source in self._bound(node) if node else ():
            if isinstance(source, ast.Dict):
                pairs = zip(source.keys, source.values, strict=True)
                settings |= {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}
            elif isinstance(source, ast.Call):
                settings |= {keyword.arg: keyword.value for keyword in source.keywords if keyword.arg}
        settings |= self._settings[self.name_of(node)] if node else {}
        return {name: self.texts(value)[0] for name, value in settings.items()}

    def _bind(self, name: str, value: ast.expr) -> None:
        self._budget.step()
        self._bindings[name].append(value)

    def _bound(self, node: ast.expr) -> list[ast.expr]:
        return list(self._bindings[node.id]) if isinstance(node, ast.Name) else [node]

    def _values(self, node: ast.expr) -> Iterator[Value]:
        match node:
            case ast.Constant(str(text)):
                yield text.replace(UNKNOWN_NAME, UNKNOWN)
            case ast.Name(name) if name not in self._resolving:
                yield from self._variable(name)
            case ast.List(items) | ast.Tuple(items):
                for words in product(*map(self.values, items)):
                    yield [each for word in words for each in _listed(word)]
            case ast.JoinedStr(parts):
                yield from map("".join, product(*map(self.texts, parts)))
            case ast.FormattedValue(value) | ast.Starred(value):
                yield from self.values(value)
            case ast.IfExp(_, chosen, otherwise):
                yield from self.values(chosen) + self.values(otherwise)
            case ast.BinOp(left, ast.Add(), right):
                yield from (_added(a, b) for a, b in product(self.values(left), self.values(right)))
            case ast.BinOp(left, ast.Mod(), right):
                yield from self._filled(left, "%s", right)
            case ast.BinOp(left, ast.Div(), right):
                yield from self._path([left, right])
            case ast.Subscript(mapping, ast.Constant("HOME")) if self.name_of(mapping) == "os.environ":
                yield SOME_HOME
            case ast.Call():
                yield from self._result(node)

    def _variable(self, name: str) -> list[Value]:
        """Each binding as it is, and with all that is ever appended to it."""
        self._resolving.add(name)
        values = [value for bound in self._bindings[name] for value in self.values(bound)]
        grown = values
        for addition in self._additions[name]:
            grown = [_added(a, b) for a, b in islice(product(grown, self.values(addition)), _MOST_VALUES)]
            self._budget.produce(sum(map(len, grown)))
        self._resolving.remove(name)
        return values + grown if self._additions[name] else values

    def _result(self, call: ast.Call) -> Iterator[Value]:
        match self.name_of(call.func), call:
            case "shlex.split", ast.Call(_, [text]):
                yield from map(split_quoted, self.texts(text))
            case "tempfile.mkdtemp" | "tempfile.gettempdir", _:
                yield "/tmp/tmp.XXXXXX"
            case "shlex.join", ast.Call(_, [words]):
                yield from map(shlex.join, self.values(words))
            case "pathlib.Path" | "os.path.join" | "str", ast.Call(_, [_, *_] as names):
                yield from self._path(names)
            case ("pathlib.Path.home", _) | (
                "os.getenv" | "os.environ.get",
                ast.Call(_, [ast.Constant("HOME")]),
            ):
                yield SOME_HOME
            case _, ast.Call(ast.Attribute(_, "expanduser"), [path]) | ast.Call(
                ast.Attribute(path, "expanduser")
            ):
                yield from (text.replace("~", SOME_HOME, 1) for text in self.texts(path))
            case _, ast.Call(ast.Attribute(template, "format"), arguments):
                yield from self._filled(template, "{}", ast.List(arguments))
            case _, ast.Call(ast.Attribute(text, "split")):
                yield from map(str.split, self.texts(text))
            case _, ast.Call(ast.Attribute(ast.Constant(str(separator)), "join"), [words]):
                yield from map(separator.join, self.values(words))

    def _path(self, names: list[ast.expr]) -> Iterator[str]:
        return map("/".join, product(*map(self.texts, names)))

    def _filled(self, template: ast.expr, placeholder: str, fillers: ast.expr) -> Iterator[str]:
        for text, values in product(self.texts(template), self.values(fillers)):
            remaining = iter(_listed(values))
            first, *pieces = text.split(placeholder)
            yield first + "".join(next(remaining, UNKNOWN) + piece for piece in pieces)


def _listed(value: Value) -> list[str]:
    return [value] if isinstance(value, str) else value


def _added(a: Value, b: Value) -> Value:
    return a + b if isinstance(a, str) and isinstance(b, str) else _listed(a) + _listed(b)
