"""`break`, `continue`, `return` and `exit`, and the constructs in which they land."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from interlock.model.text import Arg
from interlock.readers.limits import ITEM_SIZE
from interlock.readers.shell.evaluate.context import Context, Jump, Landing
from interlock.readers.shell.evaluate.merging import merge
from interlock.readers.shell.evaluate.outcome import NEVER, Outcome, Steps, either, one_of
from interlock.readers.shell.parse.syntax import Node
from interlock.readers.shell.scope import Scope

JUMPS = {"break": Jump.BREAK, "continue": Jump.CONTINUE, "return": Jump.RETURN, "exit": Jump.EXIT}

_FAILING_STATUS = re.compile(r"1?[1-9][0-9]?")

Action = Callable[[Context], Outcome]


def run_if_reached(node: Node, context: Context, after: Steps | None) -> Outcome:
    """Follow `node` after those steps. None means that it cannot be reached.

    In the command itself it is then read all the same, since every branch counts there.
    """
    if after is not None:
        return context.reading.run(node, context if after is context.after else replace(context, after=after))
    if context.script:
        return NEVER
    return Outcome(context.reading.run(node, context).printed, None, None)


def goes_on(outcome: Outcome, context: Context) -> bool:
    """Whether anything later can see the variables as a branch with this outcome left them."""
    return outcome.on_success is not None or outcome.on_failure is not None or bool(context.traps)


def catching(jump: Jump, action: Action, context: Context) -> Outcome:
    """Follow something that `jump` leaves. The variables then hold what any way out left in them."""
    landing = Landing(jump, context.scope, [], [])
    layer = Scope(context.scope)
    outcome = action(replace(context, scope=layer, landings=(*context.landings, landing)))
    if goes_on(outcome, context) or not landing.layers:
        landing.layers.append(layer)
    merge(context.scope, landing.layers, context.reading.budget)
    return one_of([outcome, *landing.outcomes], outcome.printed) if landing.outcomes else outcome


def in_subshell(action: Action, context: Context) -> Outcome:
    """Follow something that has variables of its own, and that `exit` leaves."""
    inner = _subshell_of(context)
    return _after_subshell(action(inner), inner)


def run_in_subshell(node: Node, context: Context) -> Outcome:
    inner = _subshell_of(context)
    return _after_subshell(context.reading.run(node, inner), inner)


def _subshell_of(context: Context) -> Context:
    return replace(context, scope=Scope(context.scope), landings=(Landing(Jump.EXIT, context.scope, [], []),))


def _after_subshell(outcome: Outcome, subshell: Context) -> Outcome:
    on_success = outcome.on_success
    for exit_ in subshell.landings[0].outcomes:
        on_success = either(on_success, exit_.on_success)
    if on_success is None and not subshell.decides_tests:
        on_success = subshell.after
    return Outcome(outcome.printed, on_success, subshell.after)


def run_jump(argv: list[Arg], context: Context) -> Outcome:
    jump = JUMPS[argv[0]]
    operand = argv[1] if len(argv) > 1 else ""
    landings = [landing for landing in context.landings if landing.jump is jump]
    if jump is Jump.RETURN and context.calls and not landings:  # In a subshell it acts as `exit`.
        landings = [context.landings[0]]
    if not landings:
        return NEVER if jump is Jump.EXIT else context.undecided()

    if jump in (Jump.BREAK, Jump.CONTINUE):
        for landing in landings if operand not in ("", "1") else landings[-1:]:
            arrive(landing, context, context.undecided())
    else:
        arrive(landings[-1], context, _with_status(operand, context))
    return NEVER


def arrive(landing: Landing, context: Context, outcome: Outcome) -> None:
    landing.outcomes.append(outcome)
    if landing.jump is not Jump.EXIT:
        layer = context.scope.flattened(landing.base)
        context.reading.budget.produce(ITEM_SIZE * len(layer.values))
        landing.layers.append(layer)


def _with_status(status: str, context: Context) -> Outcome:
    if status == "0":
        return Outcome("", context.after, None)
    return Outcome("", None, context.after) if _FAILING_STATUS.fullmatch(status) else context.undecided()
