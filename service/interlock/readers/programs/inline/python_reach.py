"""The part of a Python script that one run of it reaches.

A script often has several jobs, such as `test` and `release`, and its arguments choose among them.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from interlock.model.text import UNKNOWN

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_ARGUMENT_NAMES = frozenset({"argv", "args", "options", "opts", "arguments"})
_JOB_PREFIX = re.compile(r"\A(?:cmd|do|task|command|handle|run)_")


def reached(tree: ast.Module, arguments: Sequence[str]) -> Iterator[ast.AST]:
    """Every node but those of definitions that nothing calls, and of branches for other arguments."""
    if any(UNKNOWN in word for word in arguments):
        yield from ast.walk(tree)
        return
    words = {_as_name(word) for word in arguments}
    called = set(words)
    waiting: dict[str, list[ast.AST]] = defaultdict(list)
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, _Definition) and not _is_entered(node.name, called):
            waiting[node.name].append(node)
            continue
        yield node
        for name in _names_called(node):
            called.add(name)
            pending += waiting.pop(name, ())
        if isinstance(node, ast.If) and _asks_for_other_arguments(node.test, words):
            pending += node.orelse
        else:
            pending += reversed(list(ast.iter_child_nodes(node)))


def _as_name(argument: str) -> str:
    return argument.partition("=")[0].lstrip("-").replace("-", "_")


def _is_entered(name: str, called: set[str]) -> bool:
    return name in called or _JOB_PREFIX.sub("", name) in called or name.startswith("__")


def _names_called(node: ast.AST) -> Iterator[str]:
    """The function that a call names, and those that it is handed, as in `typer.run(main)`."""
    if not isinstance(node, ast.Call):
        return
    targets = (keyword.value for keyword in node.keywords if keyword.arg == "target")
    for each in (node.func, *node.args, *targets):
        if isinstance(each, ast.Name):
            yield each.id
        elif isinstance(each, ast.Attribute):
            yield each.attr


def _asks_for_other_arguments(test: ast.expr, words: set[str]) -> bool:
    """Whether a test such as `sys.argv[1] == "publish"` or `args.push` fails for these arguments."""
    match test:
        case ast.BoolOp(ast.And(), tests):
            return any(_asks_for_other_arguments(each, words) for each in tests)
        case ast.BoolOp(ast.Or(), tests):
            return all(_asks_for_other_arguments(each, words) for each in tests)
        case ast.Attribute(ast.Name(owner), flag) if owner in _ARGUMENT_NAMES:
            has_short_option = any(len(word) == 1 for word in words)
            return flag not in words and not has_short_option
        case ast.Compare(_, [ast.Eq() | ast.In()]):
            nodes = list(ast.walk(test))
            names = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
            wanted = {
                _as_name(node.value)
                for node in nodes
                if isinstance(node, ast.Constant) and isinstance(node.value, str)
            }
            return bool(names & _ARGUMENT_NAMES and wanted) and wanted.isdisjoint(words)
    return False
