"""Conditions on a tool's input, written in the Common Expression Language (CEL)."""

import math
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from interlock.model.requests import ToolCall

_LARGEST_EXACT_FLOAT = 2**53
_KEPT_CONDITIONS = 4_096


class ConditionError(Exception):
    """A condition is not valid, or gives neither true nor false for a call."""


def holds(condition: str, call: ToolCall) -> bool:
    """Raises `ConditionError` if, for example, the condition reads an argument that the call lacks."""
    result = compiled(condition).eval(data={"tool": call.tool, "input": _for_cel(call.input)}).value()
    if not isinstance(result, bool):
        raise ConditionError("an argument is missing or has another type")
    return result


@lru_cache(maxsize=_KEPT_CONDITIONS)
def compiled(condition: str) -> Any:
    from cel_expr_python import cel

    try:
        expression = _environment().compile(condition)
    except RuntimeError as error:
        problem = str(error).partition("<input>:")[2].partition("\n")[0]
        raise ConditionError(f"it is not valid CEL: at {problem}") from None
    if expression.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
        raise ConditionError("it must be true or false; add a comparison")
    return expression


@cache
def _environment() -> Any:
    """CEL takes a tenth of a second to import, and most policies have no condition."""
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_strings

    variables = {"tool": cel.Type.STRING, "input": cel.Type.Map(cel.Type.STRING, cel.Type.DYN)}
    return cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()])


def _for_cel(value: Any) -> Any:
    """gRPC makes every number a float and JSON does not, so whole numbers become integers on both ways."""
    if isinstance(value, Mapping):
        return {key: _for_cel(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_cel(item) for item in value]
    if isinstance(value, float):
        if math.isnan(value):  # Every comparison with it is false, so it would slip under any limit.
            raise ConditionError("an argument is not a number")
        if value.is_integer() and abs(value) <= _LARGEST_EXACT_FLOAT:
            return int(value)
    return value
