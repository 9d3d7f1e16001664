"""The properties and methods of .NET that reveal text or that act on files."""

import base64
from collections.abc import Callable
from functools import partial

from interlock.model.paths import basename
from interlock.model.text import FOUND, UNKNOWN, arg
from interlock.readers.powershell.call import Call
from interlock.readers.powershell.syntax import Script
from interlock.readers.powershell.values import (
    FALSE,
    NOT_KNOWN,
    FileItem,
    Item,
    Process,
    Table,
    Value,
    as_text,
)
from interlock.readers.windows.host import split_arguments

_SAME_OBJECT = frozenset({"fullname", "path", "pspath", "providerpath", "content", "rawcontent"})
_SPECIAL_FOLDERS = {
    "userprofile": "",
    "desktop": "/Desktop",
    "mydocuments": "/Documents",
    "personal": "/Documents",
}
_TRIMS = {"trim": str.strip, "trimend": str.rstrip, "trimstart": str.lstrip}
_LONGEST_REPLACED = 4096


def property_of(item: Item, name: str) -> Value:
    if isinstance(item, Table):
        return item.entries.get(name, NOT_KNOWN)
    if isinstance(item, Script):
        return NOT_KNOWN
    if name in _SAME_OBJECT or (isinstance(item, Process) and name in ("id", "name", "processname")):
        return (item,)
    if isinstance(item, FileItem) and name == "name":
        return (basename(item).replace(FOUND, ""),)
    if isinstance(item, FileItem) and name in ("parent", "directory", "directoryname"):
        return (FileItem(item.rpartition("/")[0] or "/"),)
    return NOT_KNOWN


def call_method(call: Call, item: Item, name: str, arguments: list[Value]) -> Value:
    """`call` only says where the method is called."""
    if isinstance(item, Script):
        given = tuple(each for argument in arguments for each in argument)
        return call.runner.run_block(item, given) if name.startswith("invoke") else NOT_KNOWN
    if isinstance(item, Table):
        return NOT_KNOWN
    if name in ("downloadstring", "downloaddata", "getstringasync") and arguments:
        return call.launch("curl", as_text(arguments[0]))
    if name in ("downloadfile", "uploadfile") and len(arguments) > 1:
        option = "-o" if name == "downloadfile" else "-T"
        return _on_paths(("curl", as_text(arguments[0]), option), 1, call, arguments[-1:])
    if isinstance(item, Process) and name == "kill":
        return call.launch("pkill", item)
    if name in _FILE_METHODS and (isinstance(item, FileItem) or (name == "delete" and arguments)):
        return _FILE_METHODS[name](call, [(item,), *arguments])
    return _text_method(item, name, [as_text(argument) for argument in arguments])


def _text_method(text: str, name: str, arguments: list[str]) -> Value:
    if name in ("tostring", "getstring"):  # Bytes are kept as the text that they stand for.
        return (arguments[0] if name == "getstring" and arguments else text,)
    if name in ("tolower", "toupper"):
        return (text.lower() if name == "tolower" else text.upper(),)
    if name in _TRIMS:
        return (_TRIMS[name](text, "".join(arguments) or None),)
    if UNKNOWN in text or not all(arguments[:1]):
        return NOT_KNOWN
    if name == "replace" and len(arguments) == 2 and len(text) + len(arguments[1]) < _LONGEST_REPLACED:
        return (text.replace(arguments[0], arguments[1]),)
    if name == "split" and len(arguments) == 1:
        return tuple(text.split(arguments[0]))
    return NOT_KNOWN


def call_static(call: Call, type_name: str, name: str, arguments: list[Value]) -> Value:
    """`type_name` is the last part of the type's name, in lower case."""
    if type_name in ("file", "directory", "filesystem") and name in _FILE_METHODS:
        return _FILE_METHODS[name](call, arguments)
    if method := _STATIC_METHODS.get((type_name, name)):
        return method(call, arguments)
    return NOT_KNOWN


def _on_paths(command: tuple[str, ...], count: int, call: Call, arguments: list[Value]) -> Value:
    """Run `command` on the first `count` arguments, which are paths."""
    items = (item for argument in arguments[:count] for item in argument)
    paths = [path for item in items if (path := call.runner.path(item, call.span, is_literal=True))]
    return call.launch(*command, *paths) if paths else NOT_KNOWN


def _delete(call: Call, arguments: list[Value]) -> Value:
    is_recursive = len(arguments) > 1 and arguments[1] != (FALSE,)
    return _on_paths(("rm", "-rf" if is_recursive else "-f", "--"), 1, call, arguments)


def _list(call: Call, arguments: list[Value]) -> Value:
    folders = (call.runner.path(item, call.span, is_literal=True) for item in (arguments or [()])[0])
    name = as_text(arguments[1]) if len(arguments) > 1 else "*"
    depth = FOUND if len(arguments) > 2 else ""
    return tuple(FileItem(f"{folder}/{depth}{name}") for folder in folders if folder)


def _decode_base64(call: Call, arguments: list[Value]) -> Value:
    return (decoded_script(as_text(arguments[0])) if arguments else UNKNOWN,)


def decoded_script(encoded: str) -> str:
    """The text in some base64, which PowerShell writes as UTF-16 and other programs as UTF-8."""
    try:
        data = base64.b64decode("".join(encoded.split()), validate=True)
        return data.decode("utf-16-le" if b"\0" in data else "utf-8")
    except ValueError:
        return UNKNOWN


def _make_block(call: Call, arguments: list[Value]) -> Value:
    """A block is made from text in order to be run, so it is followed at once."""
    call.runner.run_text(as_text(arguments[0], "\n") if arguments else "", call.span)
    return (Script("", 0),)


def _start(call: Call, arguments: list[Value]) -> Value:
    words = [*map(as_text, arguments[:1]), *split_arguments(" ".join(map(as_text, arguments[1:])))]
    return call.runner.run_program([arg(word, call.span) for word in words]) if words else NOT_KNOWN


def _special_folder(call: Call, arguments: list[Value]) -> Value:
    below = _SPECIAL_FOLDERS.get(as_text(arguments[0]).lower()) if arguments else None
    return NOT_KNOWN if below is None else (call.runner.host.home + below,)


def _file_object(call: Call, arguments: list[Value]) -> Value:
    paths = (call.runner.path(item, call.span, is_literal=True) for item in (arguments or [()])[0])
    return tuple(FileItem(path) for path in paths if path)


def _combine(call: Call, arguments: list[Value]) -> Value:
    """A part that is absolute replaces those before it."""
    path = ""
    for part in map(as_text, arguments):
        is_absolute = part.startswith(("/", "\\")) or part[1:2] == ":"
        path = part if is_absolute or not path else f"{path}/{part}"
    return (path,)


_Method = Callable[[Call, list[Value]], Value]


def _each_of(names: str, method: _Method) -> dict[str, _Method]:
    return dict.fromkeys(names.split(), method)


_FILE_METHODS: dict[str, _Method] = {
    **_each_of("delete deletefile", _delete),
    **_each_of("deletedirectory", partial(_on_paths, ("rm", "-rf", "--"), 1)),
    **_each_of("move moveto", partial(_on_paths, ("mv", "--"), 2)),
    **_each_of("copy copyto", partial(_on_paths, ("cp", "--"), 2)),
    **_each_of(
        "readalltext readalllines readlines readallbytes opentext", partial(_on_paths, ("cat", "--"), 1)
    ),
    **_each_of("writealltext writealllines writeallbytes create createtext", partial(_on_paths, (">",), 1)),
    **_each_of("appendalltext appendalllines appendtext", partial(_on_paths, (">>",), 1)),
    **_each_of("getfiles getdirectories enumeratefiles enumeratedirectories getfilesystementries", _list),
}
_STATIC_METHODS: dict[tuple[str, str], _Method] = {
    ("convert", "frombase64string"): _decode_base64,
    ("scriptblock", "create"): _make_block,
    ("process", "start"): _start,
    ("environment", "getfolderpath"): _special_folder,
    ("directoryinfo", "new"): _file_object,
    ("fileinfo", "new"): _file_object,
    ("path", "getfullpath"): _file_object,
    ("path", "combine"): _combine,
    ("path", "gettemppath"): lambda call, _: (call.runner.host.temp + "/",),
    ("path", "gettempfilename"): lambda call, _: (f"{call.runner.host.temp}/tmp{UNKNOWN}",),
    ("directory", "getcurrentdirectory"): lambda call, _: call.runner.variables.get("pwd"),
}
