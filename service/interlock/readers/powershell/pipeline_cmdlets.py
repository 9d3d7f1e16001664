"""The cmdlets that pass objects along, and those that run blocks and text."""

import re
from functools import partial

from interlock.model.text import FOUND, UNKNOWN, arg
from interlock.readers.powershell.call import Call, Cmdlet
from interlock.readers.powershell.members import call_method, property_of
from interlock.readers.powershell.parameters import Parameters
from interlock.readers.powershell.values import NOT_KNOWN, FileItem, Item, Process, Value, as_text
from interlock.readers.windows.host import split_arguments

_NAME_TEST = re.compile(
    r"""(?:\$_\.|\A)(name|extension|processname) -i?(?:eq|like|in) @?\(?((?:['"][^'"$]*['"][, ]*)+)""", re.I
)
_QUOTED = re.compile(r"""['"]([^'"]*)['"]""")
_NEGATION = re.compile(r"-not\b|!|-xor\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\s-or\s", re.IGNORECASE)


def _for_each(call: Call) -> Value:
    output: list[Item] = []
    blocks = call.blocks()
    for item in NOT_KNOWN if call.piped is None else call.piped:
        for block in blocks:
            output += call.runner.run_block(block, current=(item,))
        if not blocks:
            member = call.bound.text("process").lower()
            output += (
                call_method(call, item, member, [])
                if member in ("delete", "kill")
                else property_of(item, member)
            )
    return tuple(output)


def _where(call: Call) -> Value:
    blocks = call.blocks()
    for block in blocks:
        call.runner.run_block(block, current=call.piped or NOT_KNOWN)
    bound = call.bound
    operator = next((name for name in ("eq", "like", "in") if name in bound.named), "other")
    values = ",".join(f"'{text}'" for text in bound.texts("value"))
    names = _names_required(blocks[0].source if blocks else f"{bound.text('property')} -{operator} {values}")
    return tuple(narrowed for item in call.piped or () for narrowed in _narrowed(item, names))


def _names_required(condition: str) -> list[str]:
    """Globs, of which the name of whatever meets `condition` matches one. Empty if that cannot be told."""
    if _NEGATION.search(condition):
        return []
    names = []
    for alternative in _ALTERNATIVE.split(condition):
        test = _NAME_TEST.search(alternative)
        if test is None:
            return []
        prefix = "*" if test[1].lower() == "extension" else ""
        names += [prefix + name for name in _QUOTED.findall(test[2])]
    return names


def _narrowed(item: Item, names: list[str]) -> list[Item]:
    if isinstance(item, Process) and item == "*":
        return [Process(name) for name in names or [UNKNOWN]]
    if not (isinstance(item, FileItem) and item.endswith(("/*", FOUND + "*"))):
        return [item]
    return [FileItem(item[:-1] + name) for name in names] or [item]


def _select(call: Call) -> Value:
    if member := call.bound.text("expandproperty").lower():
        return tuple(each for item in call.piped or () for each in property_of(item, member))
    return call.piped or ()


def _print(call: Call) -> Value:
    rest = (item for argument in call.bound.rest for item in argument.value or ())
    return (*(call.piped or ()), *call.bound.value("inputobject"), *rest)


def _evaluate(call: Call) -> Value:
    given = call.bound.named.get("command")
    text = as_text(given.value or () if given else call.piped or (), "\n")
    return call.runner.run_text(text, given.span if given else call.span)


def _invoke(call: Call) -> Value:
    is_remote = not {"computername", "session", "hostname", "vmname", "containerid"}.isdisjoint(
        call.bound.named
    )
    output: list[Item] = []
    with call.runner.host.elsewhere(is_remote):
        for block in call.blocks():
            output += call.runner.variables.maybe(
                partial(call.runner.run_block, block, call.bound.value("argumentlist"))
            )
    return tuple(output)


def _start(call: Call) -> Value:
    """`Start-Process` joins its arguments with spaces, and the program splits them again."""
    program, given = call.bound.named.get("filepath"), call.bound.named.get("argumentlist")
    if program is None:
        return ()
    argv = [arg(as_text(program.value or ()), program.span)]
    if given:
        argv += (arg(word, given.span) for word in split_arguments(as_text(given.value or ())))
    for path in call.paths("redirectstandardoutput", "redirectstandarderror", is_literal=True):
        call.launch(">", path)
    call.runner.run_program(argv, cwd=next(iter(call.paths("workingdirectory")), ""))
    return NOT_KNOWN


def _set(prefix: str, call: Call) -> Value:
    for name in call.bound.texts("name"):
        call.runner.variables.set(prefix + name, call.piped or call.bound.value("value"))
    return ()


ALIAS = "alias:"

CMDLETS = (
    Cmdlet(
        "foreach-object foreach %",
        Parameters("process|membername= begin= end= parallel= throttlelimit=", "process"),
        _for_each,
    ),
    Cmdlet(
        "where-object where ?",
        Parameters("property|filterscript= value= eq|ieq like|ilike in|iin", "property value"),
        _where,
    ),
    Cmdlet(
        "select-object select", Parameters("expandproperty= property= first= last= skip= unique"), _select
    ),
    Cmdlet("sort-object sort get-unique gu out-string", Parameters(""), lambda call: call.piped or ()),
    Cmdlet("write-output write echo", Parameters("inputobject= noenumerate"), _print),
    Cmdlet("out-null write-host write-verbose write-warning write-error", Parameters(""), lambda call: ()),
    Cmdlet("invoke-expression iex", Parameters("command=", "command"), _evaluate),
    Cmdlet(
        "invoke-command icm start-job sajb start-threadjob",
        Parameters(
            "scriptblock|command= argumentlist|args= computername|cn= session= hostname="
            " vmname= containerid= credential= configurationname="
        ),
        _invoke,
    ),
    Cmdlet(
        "start-process saps start",
        Parameters(
            "filepath|path= argumentlist|args= workingdirectory= verb= windowstyle= credential= wait passthru"
            " nonewwindow|nnw redirectstandardoutput|rso= redirectstandarderror|rse="
            " redirectstandardinput|rsi=",
            "filepath argumentlist",
        ),
        _start,
    ),
    Cmdlet(
        "set-variable sv set new-variable nv",
        Parameters("name= value= scope= option= force", "name value"),
        partial(_set, ""),
    ),
    Cmdlet(
        "set-alias sal new-alias nal",
        Parameters("name= value= scope= option= force", "name value"),
        partial(_set, ALIAS),
    ),
)
