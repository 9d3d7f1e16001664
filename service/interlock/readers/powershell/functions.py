"""The variables that a function, a block or a script starts with."""

from collections.abc import Callable
from typing import NamedTuple

from interlock.readers.powershell.arguments import as_items
from interlock.readers.powershell.expressions import variable_name
from interlock.readers.powershell.parameters import Argument, Parameters
from interlock.readers.powershell.tree import Node
from interlock.readers.powershell.values import FALSE, NOT_KNOWN, Value
from interlock.readers.powershell.variables import plain_name


class Declared(NamedTuple):
    name: str
    is_switch: bool
    default: Node | None


def declared_in(declaration: Node | None) -> list[Declared]:
    """The parameters in a `param` block, or in the parentheses after a function's name."""
    parameters = declaration.child("parameter_list") if declaration else None
    declared = []
    for parameter in parameters.children if parameters else ():
        variable, default = parameter.child("variable"), parameter.child("script_parameter_default")
        if variable:
            name, is_switch = plain_name(variable_name(variable)), "[switch]" in parameter.source.lower()
            declared.append(Declared(name, is_switch, default.children[0] if default else None))
    return declared


def first_values(
    declared: list[Declared],
    arguments: list[Argument] | None,
    piped: Value | None,
    follow: Callable[[Node], Value],
) -> dict[str, Value]:
    """With no `arguments`, nothing here makes the call, and so they are not known."""
    if arguments is None:
        return dict.fromkeys(["args", "_", "input", *(each.name for each in declared)], NOT_KNOWN)
    table = " ".join(each.name if each.is_switch else f"{each.name}=" for each in declared)
    positions = " ".join(each.name for each in declared if not each.is_switch)
    bound = Parameters(table, positions).bind(arguments)
    values: dict[str, Value] = {"args": as_items(bound.rest if declared else arguments)}
    for name, is_switch, default in declared:
        if name in bound.named:
            values[name] = bound.value(name)
        elif default:
            values[name] = follow(default)
        else:
            values[name] = (FALSE,) if is_switch else piped or NOT_KNOWN
    if piped is not None:
        values |= {"_": piped, "input": piped}
    return values
