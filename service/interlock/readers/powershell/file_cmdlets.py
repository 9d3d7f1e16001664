"""The cmdlets that list, read, write, move and delete files."""

from functools import partial

from interlock.model.paths import basename
from interlock.model.text import FOUND, UNKNOWN, Arg, arg, has_glob, pattern_of, with_pattern
from interlock.readers.powershell.call import Call, Cmdlet
from interlock.readers.powershell.parameters import Parameters
from interlock.readers.powershell.values import FileItem, Value, as_text

_PATHS = "path= literalpath|pspath|lp= filter= include= exclude= credential= force"
_WRITES = f"{_PATHS} value= passthru nonewline encoding= asbytestream stream="
_OUTPUTS = (
    "path|filepath= literalpath|pspath|lp= inputobject= append force noclobber|nooverwrite encoding= width="
    " nonewline delimiter= notypeinformation|nti variable="
)


def _below(folder: Arg, name: str) -> Arg:
    return with_pattern(
        f"{folder.rstrip('/')}/{name}", f"{pattern_of(folder).rstrip('/')}/{name}", folder.span
    )


def _selected(call: Call, path: Arg, is_recursive: bool) -> list[Arg]:
    """What `-Filter` and `-Include` pick in `path`, or nothing if neither is given."""
    names = call.bound.texts("include") or call.bound.texts("filter")
    folder = arg(path.rpartition("/")[0], path.span) if path.endswith("/*") else path
    return [_below(folder, FOUND + name if is_recursive else name) for name in names]


def _list(call: Call) -> Value:
    is_recursive = call.bound.may_be_on("recurse") or "depth" in call.bound.named
    is_given = call.piped is not None or not {"path", "literalpath"}.isdisjoint(call.bound.named)
    listed = []
    for path in call.targets() if is_given else [call.runner.path(".", call.span)]:
        if path is None:
            continue
        folder, _, name = path.rpartition("/")
        if selected := _selected(call, path, is_recursive):
            listed += selected
        elif has_glob(pattern_of(name)) or (call.bound.may_be_on("file") and "." in name[1:]):
            listed.append(arg(f"{folder}/{FOUND}{name}", path.span) if is_recursive else path)
        else:
            listed.append(_below(path, FOUND + "*" if is_recursive else "*"))
    return tuple(FileItem(pattern_of(path)) for path in listed)


def _get(call: Call) -> Value:
    return tuple(FileItem(pattern_of(path)) for path in call.targets())


def _remove(call: Call) -> Value:
    is_recursive = call.bound.may_be_on("recurse")
    given = call.targets()
    for argument in call.bound.rest:  # PowerShell refuses these, but on Unix `rm` is the real program.
        given += filter(None, (call.runner.path(item, argument.span) for item in argument.value or ()))
    paths = [each for path in given for each in _selected(call, path, is_recursive) or [path]]
    if paths:
        call.launch("rm", "-rf" if is_recursive else "-f", "--", *paths)
    return ()


def _transfer(program: str, call: Call) -> Value:
    sources = call.targets()
    targets = call.paths("destination", is_literal=True) or [arg(".", call.span)]
    options = ["-r"] if program == "cp" and call.bound.may_be_on("recurse") else []
    if program == "mv" and not call.bound.may_be_on("force"):
        options.append("-n")
    for target in targets if sources else ():
        call.launch(program, *options, "--", *sources, target)
    return ()


def _rename(call: Call) -> Value:
    for path in call.targets():
        name = basename(call.bound.text("newname").replace("\\", "/"))
        is_computed = bool(call.blocks())
        call.launch("mv", "-n", "--", path, f"{path.rpartition('/')[0]}/{UNKNOWN if is_computed else name}")
    return ()


def _show(call: Call) -> Value:
    paths = call.targets()
    return call.launch("cat", "--", *paths) if paths else ()


def _search(call: Call) -> Value:
    is_given = not {"path", "literalpath"}.isdisjoint(call.bound.named)
    if not is_given and not any(isinstance(item, FileItem) for item in call.piped or ()):
        return call.piped or ()
    options = ["-q"] if call.bound.is_surely_on("quiet") else []
    return call.launch("grep", *options, "-e", call.bound.text("pattern"), "--", *call.targets())


def _write(appends: bool, call: Call) -> Value:
    bound = call.bound
    keeps = appends or bound.is_surely_on("append") or bound.is_surely_on("noclobber")
    content = call.piped or bound.value("value", "inputobject")
    paths = call.paths("path") + call.paths("literalpath", is_literal=True)
    if not paths and all(isinstance(item, FileItem) for item in call.piped or ()):
        paths, content = call.targets(), bound.value("value")
    if paths:
        call.launch("tee", *(["-a"] if keeps else []), "--", *paths, stdin=as_text(content, "\n") + "\n")
    return call.piped or ()


def _new(call: Call) -> Value:
    kind = call.bound.text("itemtype").lower()
    paths = call.paths("path", is_literal=True) or list(filter(None, [call.runner.path(".", call.span)]))
    if name := call.bound.text("name"):
        paths = [_below(path, name.replace("\\", "/")) for path in paths]
    if not kind.startswith("d"):
        options = [] if call.bound.may_be_on("force") else ["-a"]
        call.launch("tee", *options, "--", *paths, stdin=call.bound.text("value"))
    return tuple(FileItem(pattern_of(path)) for path in paths)


def _compress(call: Call) -> Value:
    for archive in call.paths("destinationpath", is_literal=True):
        call.launch("zip", "-r", archive, *call.targets())
    return ()


def _expand(call: Call) -> Value:
    folders = call.paths("destinationpath", is_literal=True) or [arg(".", call.span)]
    for archive in call.targets():
        call.launch("unzip", "-o" if call.bound.may_be_on("force") else "-n", archive, "-d", folders[0])
    return ()


def _change_folder(call: Call) -> Value:
    variables = call.runner.variables
    is_given = call.piped is not None or not {"path", "literalpath"}.isdisjoint(call.bound.named)
    if call.bound.text("path") in ("-", "+"):
        variables.set("pwd", (UNKNOWN,))
    elif is_given:
        variables.set("pwd", (FileItem(next(iter(call.targets()), UNKNOWN)),))
    else:
        variables.set("pwd", (FileItem(call.runner.host.home),))
    return ()


def _push_folder(call: Call) -> Value:
    variables = call.runner.variables
    variables.set(FOLDER_STACK, variables.get(FOLDER_STACK) + variables.get("pwd"))
    return _change_folder(call) if call.targets() else ()


def _pop_folder(call: Call) -> Value:
    variables = call.runner.variables
    stack = variables.get(FOLDER_STACK)
    variables.set("pwd", stack[-1:] or (UNKNOWN,))
    variables.set(FOLDER_STACK, stack[:-1])
    return ()


def _join(call: Call) -> Value:
    names = [call.bound.text("childpath"), *call.bound.texts("additionalchildpath")]
    names += (as_text(argument.value or ()) for argument in call.bound.rest)
    folders = call.bound.texts("path") or [as_text(call.piped or ())]
    return tuple("/".join([folder, *names]) for folder in folders)


def _split(call: Call) -> Value:
    if not call.bound.is_exact:
        return (UNKNOWN,)
    paths = (
        text.replace("\\", "/").rstrip("/")
        for text in call.bound.texts("path") or [as_text(call.piped or ())]
    )
    part = 2 if call.bound.may_be_on("leaf") else 0
    return tuple(UNKNOWN if path.endswith(UNKNOWN) else path.rpartition("/")[part] for path in paths)


FOLDER_STACK = "folder stack"
"""The variable that holds what `Push-Location` has kept. No script can name it."""

CMDLETS = (
    Cmdlet(
        "get-childitem gci ls dir",
        Parameters(
            f"{_PATHS} recurse|s|r depth= name file|af directory|ad hidden|ah|h attributes=", "path filter"
        ),
        _list,
    ),
    Cmdlet("get-item gi resolve-path rvpa convert-path cvpa", Parameters(_PATHS, "path"), _get),
    Cmdlet("remove-item ri rm rmdir rd del erase", Parameters(f"{_PATHS} recurse stream=", "path"), _remove),
    Cmdlet(
        "copy-item cpi cp copy",
        Parameters(
            f"{_PATHS} destination= recurse container passthru tosession= fromsession=", "path destination"
        ),
        partial(_transfer, "cp"),
    ),
    Cmdlet(
        "move-item mi mv move",
        Parameters(f"{_PATHS} destination= passthru", "path destination"),
        partial(_transfer, "mv"),
    ),
    Cmdlet("rename-item rni ren", Parameters(f"{_PATHS} newname= passthru", "path newname"), _rename),
    Cmdlet(
        "get-content gc cat type import-csv ipcsv import-clixml format-hex fhx",
        Parameters(
            f"{_PATHS} totalcount|first|head= tail|last= readcount= delimiter= encoding= raw wait", "path"
        ),
        _show,
    ),
    Cmdlet(
        "select-string sls",
        Parameters(
            f"{_PATHS} pattern= quiet list simplematch casesensitive context= notmatch", "pattern path"
        ),
        _search,
    ),
    Cmdlet("set-content clear-content clc", Parameters(_WRITES, "path value"), partial(_write, False)),
    Cmdlet("add-content ac", Parameters(_WRITES, "path value"), partial(_write, True)),
    Cmdlet(
        "out-file tee-object tee export-csv epcsv export-clixml",
        Parameters(_OUTPUTS, "path"),
        partial(_write, False),
    ),
    Cmdlet(
        "new-item ni", Parameters("path= name= itemtype|type= value|target= credential= force", "path"), _new
    ),
    Cmdlet(
        "compress-archive",
        Parameters(f"{_PATHS} destinationpath= compressionlevel= update", "path destinationpath"),
        _compress,
    ),
    Cmdlet("expand-archive", Parameters(f"{_PATHS} destinationpath=", "path destinationpath"), _expand),
    Cmdlet("set-location sl cd chdir", Parameters(f"{_PATHS} passthru", "path"), _change_folder),
    Cmdlet("push-location pushd", Parameters(f"{_PATHS} passthru stackname=", "path"), _push_folder),
    Cmdlet("pop-location popd", Parameters("passthru stackname="), _pop_folder),
    Cmdlet("get-location gl pwd", Parameters(""), lambda call: call.runner.variables.get("pwd")),
    Cmdlet("join-path", Parameters("path= childpath= additionalchildpath= resolve", "path childpath"), _join),
    Cmdlet("split-path", Parameters("path|literalpath= parent leaf resolve", "path"), _split),
)
