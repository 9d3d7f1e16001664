"""Commands in Python code, found with Python's own parser."""

import ast
import warnings
from collections.abc import Iterator

from interlock.model.paths import SOME_HOME
from interlock.model.text import MARKERS, UNKNOWN
from interlock.readers.limits import Budget
from interlock.readers.programs.inline.commands import InlineCommand
from interlock.readers.programs.inline.python_values import UNKNOWN_NAME, Module, Value

_RUNNERS = {
    "os": {"system", "popen"},
    "subprocess": {
        "run",
        "call",
        "check_call",
        "check_output",
        "Popen",
        "getoutput",
        "getstatusoutput",
    },
    "asyncio": {"create_subprocess_shell"},
    "pty": {"spawn"},
    "pexpect": {"spawn", "run"},
}
_EXECS = ("execv", "execve", "execvp", "execvpe", "posix_spawn", "posix_spawnp")
_SPAWNS = ("spawnv", "spawnvp")
_FILENAME = "<inline code>"

WORDS = (
    "system",
    "popen",
    "subprocess",
    "spawn",
    "pexpect",
    "rmtree",
    "execl",
    "execv",
    ").git.",
    "repo.git.",
)
FILE_WORDS = ("open", "write_text", "remove", "unlink")

warnings.filterwarnings("ignore", module=_FILENAME)  # Faults of style in an agent's code are not ours to log.


def commands(code: str, budget: Budget) -> Iterator[InlineCommand]:
    try:
        tree = ast.parse(
            code.replace(UNKNOWN, UNKNOWN_NAME).translate(dict.fromkeys(map(ord, MARKERS))), _FILENAME
        )
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Python would run none of it.
    module = Module(tree, budget, star_imports=_RUNNERS)
    cwd = ""
    for call in module.calls:
        owner, _, name = module.name_of(call.func).rpartition(".")
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        if (owner, name) == ("os", "chdir") and call.args:
            cwd = module.texts(call.args[0])[0]
        for words in _words(call, owner, name, module, code):
            for folder in module.texts(keywords["cwd"]) if "cwd" in keywords else [cwd]:
                yield InlineCommand(words, module.environment(keywords.get("env")), folder)


def _words(call: ast.Call, owner: str, name: str, module: Module, code: str) -> list[Value]:
    if (path := _changed_file(call, owner, name)) is not None:
        # Only a path whose every name is spelled out, which is all that the screen can see.
        paths = {text: text.removeprefix(SOME_HOME).split("/") for text in module.texts(path)}
        return [["tee", text] for text, names in paths.items() if all(each in code for each in names)]
    arguments = [
        *call.args,
        *(keyword.value for keyword in call.keywords if keyword.arg in ("args", "cmd")),
    ]
    if isinstance(method := call.func, ast.Attribute) and getattr(method.value, "attr", "") == "git":
        return _git_python(call, method.attr, module)
    if not arguments:
        return []
    if name in _RUNNERS.get(owner, ()):
        return module.values(arguments[0])
    if owner == "os" and name in _EXECS + _SPAWNS:
        return module.values(arguments[min(1 + (name in _SPAWNS), len(arguments) - 1)])
    if owner == "os" and name in ("execl", "execlp"):
        return module.values(ast.List(arguments[1:]))
    if (owner, name) == ("asyncio", "create_subprocess_exec"):
        return module.values(ast.List(arguments))
    if (owner, name) == ("shutil", "rmtree"):
        return [["rm", "-r", text] for text in module.texts(arguments[0]) if UNKNOWN not in text]
    return []


def _git_python(call: ast.Call, method: str, module: Module) -> list[Value]:
    """`repo.git.push("origin", force=True)` is `git push --force origin`."""
    flags = (each.arg for each in call.keywords if each.arg and getattr(each.value, "value", None) is True)
    words = ["git", method, *("-" * min(len(flag), 2) + flag for flag in flags)]
    head = [] if method == "execute" else [ast.Constant(word.replace("_", "-")) for word in words]
    return module.values(ast.List([*head, *call.args]))


def _changed_file(call: ast.Call, owner: str, name: str) -> ast.expr | None:
    match call:
        case ast.Call(ast.Name("open"), [path, ast.Constant(str(mode)), *_]) if set(mode) & set("wa+"):
            return path
        case ast.Call(ast.Attribute(path, "write_text" | "unlink")) if owner != "os":
            return path
    return call.args[0] if owner == "os" and name in ("remove", "unlink") and call.args else None
