"""Commands in Python code, found with Python's own parser."""

import ast
import shlex
import warnings
from collections.abc import Iterator
from itertools import islice, product

from interlock.shell.limits import Budget
from interlock.shell.paths import SOME_HOME
from interlock.shell.text import UNKNOWN
from interlock.shell.wrappers import split_quoted

_EXECS = ("execv", "execve", "execvp", "execvpe", "posix_spawn", "posix_spawnp")
_SPAWNS = ("spawnv", "spawnvp")
WORDS = ("system", "popen", "subprocess", "pty", "pexpect", "rmtree", "execl", "execlp", *_EXECS, *_SPAWNS)
FILE_WORDS = ("open", "write_text", "remove", "unlink")

_RUNNERS = {
    "os": {"system", "popen"},
    "subprocess": {"run", "call", "check_call", "check_output", "Popen", "getoutput", "getstatusoutput"},
    "asyncio": {"create_subprocess_shell"},
    "pty": {"spawn"},
    "pexpect": {"spawn", "run"},
}
_MOST_VALUES = 256
_FILENAME = "<inline code>"
_Value = str | list[str]

warnings.filterwarnings("ignore", module=_FILENAME)  # Faults of style in an agent's code are not ours to log.


def commands(code: str, budget: Budget) -> Iterator[_Value]:
    try:
        tree = ast.parse(code.replace(UNKNOWN, "__unknown__").translate(dict.fromkeys(range(4))), _FILENAME)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Python would run none of it.
    module = _Module(tree, budget)
    for call in module.calls:
        owner, _, name = module.name_of(call.func).rpartition(".")
        arguments = [
            *call.args,
            *(keyword.value for keyword in call.keywords if keyword.arg in ("args", "cmd")),
        ]
        if not arguments:
            continue
        if (path := _changed_file(call, owner, name)) is not None:
            texts = map("".join, module.values(path))
            yield from (["tee", text] for text in texts if text.removeprefix(SOME_HOME) in code)
        if name in _RUNNERS.get(owner, ()):
            yield from module.values(arguments[0])
        elif owner == "os" and name in _EXECS + _SPAWNS:
            yield from module.values(arguments[min(1 + (name in _SPAWNS), len(arguments) - 1)])
        elif owner == "os" and name in ("execl", "execlp"):
            yield from module.values(ast.List(arguments[1:]))
        elif (owner, name) == ("asyncio", "create_subprocess_exec"):
            yield from module.values(ast.List(arguments))
        elif (owner, name) == ("shutil", "rmtree"):
            paths = module.values(arguments[0])
            yield from (["rm", "-r", path] for path in paths if isinstance(path, str) and UNKNOWN not in path)


def _changed_file(call: ast.Call, owner: str, name: str) -> ast.expr | None:
    match call:
        case ast.Call(ast.Name("open"), [path, ast.Constant(str(mode)), *_]) if set(mode) & set("wa+"):
            return path
        case ast.Call(ast.Attribute(path, "write_text")):
            return path
    return call.args[0] if owner == "os" and name in ("remove", "unlink") and call.args else None


class _Module:
    """What each name may be bound to anywhere in the code, regardless of order and scope."""

    def __init__(self, tree: ast.Module, budget: Budget) -> None:
        self.calls: list[ast.Call] = []
        self._budget = budget
        self._imports: dict[str, str] = {}
        self._bindings: dict[str, list[ast.expr]] = {}
        self._resolving: set[str] = set()
        functions: dict[str, ast.arguments] = {}
        loops: list[tuple[str, ast.expr]] = []
        for node in ast.walk(tree):
            match node:
                case ast.Call():
                    self.calls.append(node)
                case ast.Import(aliases):
                    self._imports |= {alias.asname or alias.name: alias.name for alias in aliases}
                case ast.ImportFrom(str(module), aliases):
                    for alias in aliases:
                        imported = _RUNNERS.get(module, ()) if alias.name == "*" else [alias.name]
                        self._imports |= {alias.asname or each: f"{module}.{each}" for each in imported}
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self._bind(name, value)
                case ast.For(ast.Name(name), items) | ast.comprehension(ast.Name(name), items):
                    loops.append((name, items))
                case ast.FunctionDef(name, parameters):
                    functions[name] = parameters
        for name, items in loops:
            for source in list(self._bindings.get(items.id, ())) if isinstance(items, ast.Name) else [items]:
                for item in source.elts if isinstance(source, ast.List | ast.Tuple) else ():
                    self._bind(name, item)
        for call in self.calls:
            if signature := functions.get(self.name_of(call.func)):
                for parameter, value in zip(signature.args, call.args, strict=False):
                    self._bind(parameter.arg, value)
                if signature.vararg:
                    self._bind(signature.vararg.arg, ast.List(call.args[len(signature.args) :]))

    def _bind(self, name: str, value: ast.expr) -> None:
        self._budget.step()
        self._bindings.setdefault(name, []).append(value)

    def name_of(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self._imports.get(name, name)
            case ast.Attribute(ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]), name):
                return f"{module}.{name}"
            case ast.Attribute(ast.Name() as owner, name):
                return f"{self.name_of(owner)}.{name}"
        return ""

    def values(self, node: ast.expr) -> list[_Value]:
        self._budget.step()
        with self._budget:
            values = list(islice(self._values(node), _MOST_VALUES)) or [UNKNOWN]
        self._budget.produce(sum(len("".join(value)) + len(value) for value in values))
        return values

    def _values(self, node: ast.expr) -> Iterator[_Value]:
        match node:
            case ast.Constant(str(text)):
                yield text.replace("__unknown__", UNKNOWN)
            case ast.Name(name) if name not in self._resolving:
                self._resolving.add(name)
                values = [value for bound in self._bindings.get(name, ()) for value in self.values(bound)]
                self._resolving.remove(name)
                yield from values
            case ast.List(items) | ast.Tuple(items):
                for words in product(*map(self.values, items)):
                    yield [each for word in words for each in ([word] if isinstance(word, str) else word)]
            case ast.JoinedStr(parts):
                yield from ("".join(map("".join, texts)) for texts in product(*map(self.values, parts)))
            case ast.FormattedValue(value) | ast.Starred(value):
                yield from self.values(value)
            case ast.BinOp(left, ast.Add(), right):
                for a, b in product(self.values(left), self.values(right)):
                    if isinstance(a, str) and isinstance(b, str):
                        yield a + b
                    else:
                        yield [*([a] if isinstance(a, str) else a), *([b] if isinstance(b, str) else b)]
            case ast.BinOp(left, ast.Mod(), right):
                yield from self._filled(left, "%s", right)
            case ast.Call(ast.Attribute(template, "format"), arguments):
                yield from self._filled(template, "{}", ast.List(arguments))
            case ast.Call(function, [text]) if self.name_of(function) == "shlex.split":
                yield from (split_quoted("".join(value)) for value in self.values(text))
            case ast.Call(function, [words]) if self.name_of(function) == "shlex.join":
                yield from map(shlex.join, self.values(words))
            case ast.Call(function, [path]) if self.name_of(function) == "pathlib.Path":
                yield from self.values(path)
            case ast.Call(ast.Attribute(_, "expanduser"), [path]) | ast.Call(
                ast.Attribute(path, "expanduser")
            ):
                yield from ("".join(value).replace("~", SOME_HOME, 1) for value in self.values(path))
            case ast.Call(ast.Attribute(text, "split")):
                yield from ("".join(value).split() for value in self.values(text))
            case ast.Call(ast.Attribute(ast.Constant(str(separator)), "join"), [words]):
                yield from map(separator.join, self.values(words))

    def _filled(self, template: ast.expr, placeholder: str, fillers: ast.expr) -> Iterator[str]:
        for text, values in product(self.values(template), self.values(fillers)):
            remaining = iter([values] if isinstance(values, str) else values)
            first, *pieces = "".join(text).split(placeholder)
            yield first + "".join(next(remaining, UNKNOWN) + piece for piece in pieces)
