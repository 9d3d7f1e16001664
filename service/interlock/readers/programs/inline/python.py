"""What Python code runs and which files it touches, found with Python's own parser."""

import ast
import re
import warnings
from collections.abc import Iterator

from interlock.model.text import MARKERS, UNKNOWN
from interlock.readers.programs.inline import python_clients
from interlock.readers.programs.inline.acts import (
    Code,
    CodeAct,
    FileVerb,
    Runs,
    Touches,
    Value,
    combinations,
    verb_of_mode,
    words_of,
)
from interlock.readers.programs.inline.python_names import ANYTHING, Names
from interlock.readers.programs.inline.python_reach import reached
from interlock.readers.programs.inline.python_values import UNKNOWN_NAME, Values

_RUNNERS = {
    "os": {"system", "popen"},
    "subprocess": {"run", "call", "check_call", "check_output", "Popen", "getoutput", "getstatusoutput"},
    "asyncio": {"create_subprocess_shell"},
    "pty": {"spawn"},
    "pexpect": {"spawn", "run"},
}
_PLACE_OF_ARGV = {
    **dict.fromkeys(("execv", "execve", "execvp", "execvpe", "posix_spawn", "posix_spawnp"), 1),
    **dict.fromkeys(("spawnv", "spawnvp"), 2),
}
"""The functions of `os` that take a whole argv, with its place among their arguments."""
_PLACE_OF_FOLDER = {"extractall": 0, "extract": 1}
"""The methods that unpack an archive, with the place of the folder among their arguments."""
_FILE_FUNCTIONS = {
    "shutil.rmtree": FileVerb.DELETE_TREE,
    "os.remove": FileVerb.DELETE,
    "os.unlink": FileVerb.DELETE,
    "os.truncate": FileVerb.OVERWRITE,
    "sqlite3.connect": FileVerb.READ,
    **dict.fromkeys(("os.rename", "os.replace", "shutil.move"), FileVerb.MOVE),
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile"), FileVerb.COPY),
    "shutil.copytree": FileVerb.COPY_TREE,
}
_STAR_IMPORTS = {
    **_RUNNERS,
    "os": {*_RUNNERS["os"], *(name[len("os.") :] for name in _FILE_FUNCTIONS if name.startswith("os."))},
    "shutil": {name[len("shutil.") :] for name in _FILE_FUNCTIONS if name.startswith("shutil.")},
    "pathlib": {"Path"},
}
_PATH_METHODS = {
    "unlink": FileVerb.DELETE,
    "write_text": FileVerb.OVERWRITE,
    "write_bytes": FileVerb.OVERWRITE,
    "read_text": FileVerb.READ,
    "read_bytes": FileVerb.READ,
}
_SAVING_METHODS = (
    *("to_csv", "to_json", "to_excel", "to_parquet", "to_pickle", "write_csv", "write_parquet"),
    *("save", "savez", "savefig", "savetxt", "imwrite"),
)
"""Methods of tables, documents and images, which replace the file that their first argument names."""
_SAVE_TO_SECOND = ("torch.save", "joblib.dump", "urllib.request.urlretrieve")
"""Functions that replace the file that their second argument names."""
_OPENERS = (
    *("open", "io.open", "codecs.open", "gzip.open", "bz2.open", "lzma.open"),
    *("io.FileIO", "tarfile.open", "zipfile.ZipFile", "h5py.File", "aiofiles.open", "wave.open"),
)
_MODE = re.compile(r"[rwax][bt+]*")
_IMPORTERS = ("__import__", "importlib.import_module", "runpy.run_module")
_INTERLOCK_MODULE = re.compile(r"interlock\.(?:cli|server|store|app)(?:\..*)?")
INTERLOCK_INTERNALS = "interlock.internals"
"""What a rule calls a module of Interlock's own, such as its command line, that is imported or run."""
_FILENAME = "<inline code>"

WORDS = (
    *("system", "subprocess", "spawn", "pexpect", "execl", "execv", ").git.", "repo.git.", "interlock"),
    *("open", "shutil", "remove", "unlink", "truncate", "rename", "os.replace", "from os", "pathlib"),
    *("write_text", "write_bytes", "read_text", "read_bytes", "extractall", "fileinput"),
    *("ZipFile", "joblib", "urlretrieve", "filemode", "FileHandler", "FileIO", "h5py", "etree"),
    *(f".{method}(" for method in _SAVING_METHODS),
    *python_clients.WORDS,
)

warnings.filterwarnings("ignore", module=_FILENAME)  # Faults of style in an agent's code are not ours to log.


def program_for(module_or_file: str) -> str:
    """The name under which rules know a module or a script that Python is told to run."""
    _, package, below = f"/{module_or_file}".removesuffix(".py").rpartition("/interlock/")
    module = f"interlock.{below.strip('/').replace('/', '.')}" if package else module_or_file
    if module in ("interlock.cli", "interlock.cli.__main__"):
        return "interlock"
    if _INTERLOCK_MODULE.fullmatch(module):
        return INTERLOCK_INTERNALS
    return module_or_file.rpartition("/")[2] or module_or_file


def acts(code: Code) -> Iterator[CodeAct]:
    text = re.sub(f"[{MARKERS}]", "", code.text.replace(UNKNOWN, UNKNOWN_NAME))
    try:
        tree = ast.parse(text, _FILENAME)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Python would run none of it.
    names = Names(
        reached(tree, code.arguments) if code.is_on_disk else ast.walk(tree), code.budget, _STAR_IMPORTS
    )
    values = Values(names, code)
    for module, line in names.imported.items():
        if _INTERLOCK_MODULE.fullmatch(module):
            yield Runs((INTERLOCK_INTERNALS,), line)
    yield from _acts_of_calls(names, values, code)
    if code.is_on_disk:  # A project's own scripts and tests manage their data as they see fit.
        yield from python_clients.sqlite_losses(names, values)
    else:
        yield from python_clients.client_commands(names, values)


def _acts_of_calls(names: Names, values: Values, code: Code) -> Iterator[CodeAct]:
    folders = [""]
    uses_xml = any("etree" in module for module in names.imported)
    for call in names.calls:
        function = names.full_name(call.func)
        if function == "os.chdir" and call.args:
            folders = values.texts(call.args[0])
        if _changes_unnamed_files(call, names, uses_xml):
            yield Touches(FileVerb.OVERWRITE, (UNKNOWN,), call.lineno)
        for verb, nodes in _file_uses(call, function, values):
            for paths in combinations([values.texts(node) for node in nodes], code.budget):
                yield from (Touches(verb, paths, call.lineno, folder) for folder in folders)
        for command in _commands(call, function, values):
            given_folder = _argument(call, "cwd")
            for folder in values.texts(given_folder) if given_folder else folders:
                for env in values.environments(_argument(call, "env")):
                    yield Runs(command, call.lineno, folder, env)


def _changes_unnamed_files(call: ast.Call, names: Names, uses_xml: bool) -> bool:
    """As `map(os.remove, paths)` does, and a database's `backup`."""
    if call.args and names.full_name(call.args[0]) in _FILE_FUNCTIONS:
        return True
    method = getattr(call.func, "attr", "")
    # An XML tree's `write` takes a path, where a file's takes text.
    return method == "backup" or (uses_xml and method == "write")


def _argument(call: ast.Call, *keywords: str, place: int | None = None) -> ast.expr | None:
    if place is not None and place < len(call.args):
        return call.args[place]
    return next((keyword.value for keyword in call.keywords if keyword.arg in keywords), None)


def _commands(call: ast.Call, function: str, values: Values) -> list[Value]:
    if isinstance(method := call.func, ast.Attribute) and getattr(method.value, "attr", "") == "git":
        return _git_python(call, method.attr, values)
    if function == "shutil.unpack_archive":
        return _unpacking(_argument(call, "extract_dir", place=1), values)
    if isinstance(method, ast.Attribute) and method.attr in _PLACE_OF_FOLDER:
        return _unpacking(_argument(call, "path", place=_PLACE_OF_FOLDER[method.attr]), values)
    owner, _, name = function.rpartition(".")
    first = _argument(call, "args", "cmd", "command", place=0)
    if first is None:
        return []
    if name in _RUNNERS.get(owner, ()):
        return values.of(first)
    if owner == "os" and name in _PLACE_OF_ARGV:
        return values.of(_argument(call, place=_PLACE_OF_ARGV[name]) or first)
    if function in ("os.execl", "os.execlp"):
        return values.of(ast.List(call.args[1:]))
    if function == "asyncio.create_subprocess_exec":
        return values.of(ast.List(call.args))
    if function in _IMPORTERS and any(map(_INTERLOCK_MODULE.fullmatch, values.texts(first))):
        return [(INTERLOCK_INTERNALS,)]
    return []


def _unpacking(folder: ast.expr | None, values: Values) -> list[Value]:
    return [("tar", "-x", "-C", text) for text in (values.texts(folder) if folder else ["."])]


def _git_python(call: ast.Call, method: str, values: Values) -> list[Value]:
    """`repo.git.push("origin", force=True)` is `git push --force origin`."""
    words = [] if method == "execute" else ["git", method]
    for keyword in call.keywords:
        if words and keyword.arg and getattr(keyword.value, "value", None) is True:
            words.append(f"-{keyword.arg}" if len(keyword.arg) == 1 else f"--{keyword.arg}")
    head = tuple(word.replace("_", "-") for word in words)
    return [head + words_of(value) for value in values.of(ast.List(call.args))]


def _file_uses(call: ast.Call, function: str, values: Values) -> Iterator[tuple[FileVerb, list[ast.expr]]]:
    """What a call does to files, with the expressions for their paths."""
    path = _argument(call, "file", "path", "src", "database", place=0)
    if function in _FILE_FUNCTIONS:
        verb = _FILE_FUNCTIONS[function]
        paths = [node for node in (path, _argument(call, "dst", place=1)) if node][: verb.path_count]
        if len(paths) == verb.path_count:
            yield verb, paths
    elif function in _OPENERS and path:
        yield from ((verb, [path]) for verb in _verbs_of(_argument(call, "mode", place=1), values))
    elif function in ("fileinput.input", "fileinput.FileInput"):
        files = _argument(call, "files", place=0) or ANYTHING
        yield FileVerb.OVERWRITE if _argument(call, "inplace", place=1) else FileVerb.READ, [files]
    elif output := _output(call, function):
        yield FileVerb.OVERWRITE, [output]
    elif isinstance(call.func, ast.Attribute):
        yield from _method_uses(call, call.func, values)


def _output(call: ast.Call, function: str) -> ast.expr | None:
    """The file that a call replaces, for the functions that each say so in a way of their own."""
    if function in _SAVE_TO_SECOND:
        return _argument(call, "f", "filename", place=1)
    if function == "shutil.make_archive":
        return ANYTHING
    if function == "os.open" and any(getattr(node, "attr", "") == "O_TRUNC" for node in ast.walk(call)):
        return _argument(call, "path", place=0)
    if function.startswith("logging."):
        mode = _argument(call, "filemode", "mode", place=1)
        is_new_log = function.endswith(("basicConfig", "FileHandler")) and getattr(mode, "value", "") == "w"
        return _argument(call, "filename", place=0) if is_new_log else None
    return None


def _method_uses(
    call: ast.Call, method: ast.Attribute, values: Values
) -> Iterator[tuple[FileVerb, list[ast.expr]]]:
    """Much that is no file has a method such as `open` or `save`, so its arguments must fit too."""
    owner, name = method.value, method.attr
    if name in _PATH_METHODS:
        yield _PATH_METHODS[name], [owner]
    elif name == "open":
        mode = _argument(call, "mode", place=0)
        is_a_mode = mode is not None and all(map(_MODE.fullmatch, values.texts(mode)))
        if is_a_mode or values.texts(owner) != [UNKNOWN]:
            yield from ((verb, [owner]) for verb in _verbs_of(mode, values))
    elif name in ("rename", "replace") and len(call.args) == 1 and not isinstance(call.args[0], ast.Dict):
        yield FileVerb.MOVE, [owner, call.args[0]]
    elif name in _SAVING_METHODS and call.args:
        yield FileVerb.OVERWRITE, [call.args[0]]


def _verbs_of(mode: ast.expr | None, values: Values) -> list[FileVerb]:
    return [verb_of_mode(text) for text in values.texts(mode)] if mode else [FileVerb.READ]
