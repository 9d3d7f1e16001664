"""What `pwsh` and `powershell` run, given their arguments."""

from interlock.model.text import Arg, arg, cover, joined
from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation
from interlock.readers.powershell.interpreter import Interpreter
from interlock.readers.powershell.members import decoded_script
from interlock.readers.powershell.parameters import Argument
from interlock.readers.powershell.strings import DASHES
from interlock.readers.windows.host import Host, Origin

# Each option with its shortest prefix, and its other short forms.
_OPTIONS = {
    "command": ("c",),
    "commandwithargs": ("commandw", "cwa"),
    "encodedcommand": ("e", "ec"),
    "file": ("f",),
    "workingdirectory": ("wo", "wd"),
    "executionpolicy": ("ex", "ep"),
    "windowstyle": ("w",),
    "inputformat": ("inp", "if"),
    "outputformat": ("o", "of"),
    "configurationname": ("config",),
    "configurationfile": ("configurationf",),
    "custompipename": ("cus",),
    "settingsfile": ("settings",),
    "encodedarguments": ("encodeda", "ea"),
    "psconsolefile": ("psc",),
    "version": ("v",),
}
"""Those that take a value. Any other is a switch."""


def follow_powershell(invocation: Invocation, follower: Follower) -> None:
    host = Host.of(invocation, follower)
    cwd = invocation.cwd
    words = invocation.argv[1:]
    at = 0
    while at < len(words) and _is_option(words[at]):
        option = _option_named(words[at])
        rest = words[at + 1 :]
        if option in ("command", "commandwithargs", "encodedcommand", "file") and rest:
            _run(option, rest, Interpreter(host, cwd), invocation)
            return
        if option == "workingdirectory" and rest:
            cwd = host.path(rest[0], cwd, rest[0].span)
        at += 2 if option else 1
    rest = words[at:] or [arg("-", cover(*invocation.argv))]
    # Windows PowerShell takes a first operand for a command, and its successor takes it for a file.
    is_file = invocation.program != "powershell" and rest[0].lower().endswith(".ps1")
    _run("file" if is_file else "command", rest, Interpreter(host, cwd), invocation)


def _is_option(word: str) -> bool:
    return len(word) > 1 and word[0] in DASHES + "/" and word.lstrip(DASHES + "/").isalpha()


def _option_named(word: str) -> str:
    spelling = word.lstrip(DASHES + "/").lower()
    for name, (shortest, *aliases) in _OPTIONS.items():
        if spelling in aliases or (name.startswith(spelling) and spelling.startswith(shortest)):
            return name
    return ""


def _run(option: str, words: list[Arg], interpreter: Interpreter, invocation: Invocation) -> None:
    first = words[0]
    written = invocation.read(first) if option == "file" or first == "-" else None
    if written is not None:
        script = arg(written, cover(*invocation.argv, *invocation.upstream))
    elif option == "file":
        interpreter.run_file(first, [_as_argument(word) for word in words[1:]])
        return
    elif option == "encodedcommand":
        script = arg(decoded_script(first), first.span)
    else:
        script = first if option == "commandwithargs" else joined(words)
    if script != "-":
        interpreter.read(script, Origin.of(script, invocation.step.script))


def _as_argument(word: Arg) -> Argument:
    if word.startswith("-") and word[1:].isalpha():
        return Argument(word.span, None, word[1:])
    return Argument(word.span, (str(word),))
