"""What each name in Python code may be bound to, regardless of order and scope."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping

from interlock.readers.limits import Budget

ANYTHING = ast.Constant(None)
"""An expression of which nothing is known."""
LISTS_FILES = ("glob", "iglob", "rglob", "iterdir")
"""A call of one of these stands for any of the paths that it lists."""
_BIND_NOTHING = frozenset({ast.Name, ast.Constant, ast.Attribute, ast.Load, ast.Store, ast.Expr, ast.keyword})
"""Three nodes in four are of these kinds."""


class Names:
    def __init__(
        self, nodes: Iterable[ast.AST], budget: Budget, star_imports: Mapping[str, Iterable[str]]
    ) -> None:
        """`star_imports` gives, for each module, the names that matter among those of `import *`."""
        self.calls: list[ast.Call] = []
        """In the order of the text."""
        self.imported: dict[str, int] = {}
        """The full name of all that is imported, with its line."""
        self.bindings: dict[str, list[ast.expr]] = defaultdict(list)
        self.additions: dict[str, list[ast.expr]] = defaultdict(list)
        """What is appended to each name."""
        self.entries: dict[str, list[tuple[str, ast.expr]]] = defaultdict(list)
        """What is stored by key in each mapping, such as `os.environ`."""
        self._budget = budget
        self._star_imports = star_imports
        self._aliases: dict[str, str] = {}
        self._functions: dict[str, ast.arguments] = {}
        self._loops: list[tuple[ast.expr, ast.expr]] = []
        for node in nodes:
            if type(node) not in _BIND_NOTHING:
                self._note_import(node)
                self._note(node)
        self.calls.sort(key=lambda call: (call.lineno, call.col_offset))
        for target, items in self._loops:
            for item in self.items(items):
                self._bind(target, item)
        for call in self.calls:
            self._bind_parameters(call)

    def full_name(self, node: ast.expr) -> str:
        """A name or attribute in full, such as `subprocess.run`, however it was imported."""
        attributes = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        match node:
            case ast.Name(name):
                attributes.append(self._aliases.get(name, name))
            case ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]):
                attributes.append(module)
            case _:
                return ""
        return ".".join(reversed(attributes))

    def bound(self, node: ast.expr) -> list[ast.expr]:
        """The expressions that a name stands for. Any other expression stands for itself."""
        return list(self.bindings.get(node.id, [ANYTHING])) if isinstance(node, ast.Name) else [node]

    def items(self, node: ast.expr) -> list[ast.expr]:
        """What a loop over `node`, or a subscript of it, may give."""
        items: list[ast.expr] = []
        for source in self.bound(node):
            match source:
                case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
                    items += elements
                case ast.Call(ast.Attribute(mapping, "values")):
                    for each in self.bound(mapping):
                        items += each.values if isinstance(each, ast.Dict) else [ANYTHING]
                case ast.Call(function, [folder, *_]) if self.full_name(function) == "os.walk":
                    items.append(ast.Tuple([folder, ANYTHING, ANYTHING]))
                case ast.Call(ast.Attribute(_, name) | ast.Name(name)) if name in LISTS_FILES:
                    items.append(source)
                case _:
                    items.append(ANYTHING)
        if isinstance(node, ast.Name):
            items += self.additions.get(node.id, ())
        self._budget.step(len(items))
        return items

    def _note_import(self, node: ast.AST) -> None:
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    self.imported[alias.name] = node.lineno
                    if alias.asname:
                        self._aliases[alias.asname] = alias.name
            case ast.ImportFrom(str(module), aliases):
                for alias in aliases:
                    self.imported[f"{module}.{alias.name}"] = node.lineno
                    names = self._star_imports.get(module, ()) if alias.name == "*" else [alias.name]
                    self._aliases |= {alias.asname or name: f"{module}.{name}" for name in names}

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"), [value]):
                self.additions[name].append(value)
            case ast.Call():
                self.calls.append(node)
            case ast.Assign(targets, value):
                for target in targets:
                    self._bind(target, value)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                self._bind(target, value)
            case ast.withitem(value, ast.expr() as target):
                self._bind(target, value)
            case ast.AugAssign(ast.Name(name), ast.Add(), value):
                self.additions[name].append(value)
            case ast.For(target, items) | ast.comprehension(target, items):
                self._loops.append((target, items))
            case ast.FunctionDef(name, parameters) | ast.AsyncFunctionDef(name, parameters):
                self._functions[name] = parameters

    def _bind(self, target: ast.expr, value: ast.expr) -> None:
        self._budget.step()
        match target, value:
            case ast.Name(name), _:
                self.bindings[name].append(value)
            case ast.Subscript(mapping, ast.Constant(str(key))), _:
                self.entries[self.full_name(mapping)].append((key, value))
            case ast.Tuple(targets), ast.Tuple(values) | ast.List(values) if len(targets) == len(values):
                for each, its_value in zip(targets, values, strict=True):
                    self._bind(each, its_value)
            case ast.Tuple(targets), _:
                for each in targets:
                    self._bind(each, ANYTHING)

    def _bind_parameters(self, call: ast.Call) -> None:
        signature = self._functions.get(self.full_name(call.func))
        if signature is None:
            return
        names = [parameter.arg for parameter in signature.args]
        given = dict(zip(reversed(names), reversed(signature.defaults), strict=False))
        given |= zip(names, call.args, strict=False)
        given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        if signature.vararg:
            given[signature.vararg.arg] = ast.List(call.args[len(names) :])
        for name, value in given.items():
            self._bind(ast.Name(name), value)
