"""Walking a script's structure, taking every path that it might."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from interlock.model.text import UNKNOWN, Arg
from interlock.readers.limits import ITEM_SIZE
from interlock.readers.shell.evaluate import commands, functions, loops, redirects
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.jumps import goes_on, run_if_reached, run_in_subshell
from interlock.readers.shell.evaluate.merging import merge, union
from interlock.readers.shell.evaluate.outcome import Outcome, Steps, either, one_of
from interlock.readers.shell.evaluate.printed import all_of, any_of
from interlock.readers.shell.evaluate.repeats import as_unknown, without_values
from interlock.readers.shell.evaluate.ways import each_way
from interlock.readers.shell.parse import syntax
from interlock.readers.shell.scope import AmbiguousError, Choices, Key, Kind, Scope

_STOPS_UNDER_ERREXIT = (syntax.Command, syntax.Condition, syntax.Pipeline, syntax.Subshell)


def run(node: syntax.Node, context: Context) -> Outcome:
    reading = context.reading
    reading.budget.step()
    if context.script and not reading.repeats.allow(node, context.scope, context.caller):
        return _summarized(node, context)
    outcome = _follow(node, context)
    if reading.has_set_options and isinstance(node, _STOPS_UNDER_ERREXIT) and _exits_on_failure(context):
        return Outcome(outcome.printed, outcome.on_success, None)
    return outcome


def _follow(node: syntax.Node, context: Context) -> Outcome:
    follow = _FOLLOWERS[type(node)]
    try:
        return follow(node, context)
    except AmbiguousError as ambiguity:  # Only the innermost node, whose words were read, gets here.
        return each_way(partial(follow, node), context, ambiguity)


def _summarized(node: syntax.Node, context: Context) -> Outcome:
    """Follow `node` with unknown variables, unless that has been done. What it assigns becomes unknown."""
    summaries = context.reading.repeats.summaries
    if id(node) not in summaries:
        summaries[id(node)] = {}  # The node may lead back to itself.
        layer = Scope(without_values(context.scope))
        _follow(node, replace(context, scope=layer, stdin=UNKNOWN))
        summaries[id(node)] = as_unknown(layer.values)
    context.reading.budget.produce(ITEM_SIZE * len(summaries[id(node)]))
    context.scope.values.update(summaries[id(node)])
    return context.undecided(UNKNOWN)


def _exits_on_failure(context: Context) -> bool:
    return not context.is_tested and all(context.scope.choices((Kind.OPTION, "errexit")))


def _sequence(sequence: syntax.Sequence, context: Context) -> Outcome:
    on_success: Steps | None = context.after
    on_failure: Steps | None = context.after
    printed = []
    for item in sequence.items:
        outcome = run_if_reached(item, context, either(on_success, on_failure))
        on_success, on_failure = outcome.on_success, outcome.on_failure
        if outcome.printed:
            printed.append(outcome.printed)
    return Outcome(all_of(printed), on_success, on_failure)


def _negated(node: syntax.Negated, context: Context) -> Outcome:
    outcome = run(node.body, replace(context, is_tested=True))
    return Outcome(outcome.printed, outcome.on_failure, outcome.on_success)


def _subshell(node: syntax.Subshell, context: Context) -> Outcome:
    return run_in_subshell(node.body, context)


def _background(node: syntax.Background, context: Context) -> Outcome:
    return context.undecided(run_in_subshell(node.body, context).printed)


def _pipeline(pipeline: syntax.Pipeline, context: Context) -> Outcome:
    stage_context = context
    for stage, reader in pairwise(pipeline.stages):
        feeding = replace(stage_context, output_is_used=True, downstream=_named_program(reader))
        printed = run_in_subshell(stage, feeding).printed
        context.reading.budget.produce(len(printed))
        stage_context = replace(
            context, stdin=printed, stdin_file=None, upstream=(*context.reading.last_argv,)
        )
    return _last_stage(pipeline, stage_context)


def _last_stage(pipeline: syntax.Pipeline, context: Context) -> Outcome:
    """zsh runs it in the shell itself, so that `echo a | read x` sets `x`."""
    stage = pipeline.stages[-1]
    if context.is_zsh:
        outcome = run(stage, context)
        return Outcome(outcome.printed, outcome.on_success, context.after)
    outcome = run_in_subshell(stage, context)
    may_assign = not isinstance(stage, syntax.Command) or _named_program(stage) in commands.BUILTIN_NAMES
    if may_assign and (not pipeline.ends_shell or context.traps or context.reading.definitions):
        context.note_zsh_may_differ()
    return outcome


def _named_program(node: syntax.Node) -> str:
    if isinstance(node, syntax.Command) and node.words and isinstance(node.words[0], Arg):
        return node.words[0]
    return ""


class _Optional:
    """Commands that each run only if the one before did, so that the run may stop after any of them."""

    __slots__ = ("_seen", "scope")

    def __init__(self, base: Scope) -> None:
        self.scope = Scope(base)
        self._seen: dict[Key, list[Choices]] = {}

    def add(self, layer: Scope) -> None:
        self.scope.values.update(layer.values)
        for key, choices in layer.values.items():
            self._seen.setdefault(key, []).append(choices)

    def merge_into(self, context: Context) -> None:
        """Give the variables each value that they had before, between and after the commands."""
        scope = context.scope
        for key, options in self._seen.items():
            scope.values[key] = union(key, [*options[::-1], scope.choices(key)], context.reading.budget)
        self.scope.values.clear()
        self._seen.clear()


def _and_or(chain: syntax.AndOr, context: Context) -> Outcome:
    outcome = run(chain.first, replace(context, is_tested=True))
    printed = [outcome.printed]
    optional = _Optional(context.scope)
    previous_operator = chain.rest[0][0]
    has_alternatives = False
    for at, (operator, node) in enumerate(chain.rest, start=1):
        if operator != previous_operator:
            optional.merge_into(context)
            previous_operator = operator
        layer = Scope(optional.scope)
        inner = replace(context, scope=layer, is_tested=context.is_tested or at < len(chain.rest))
        if operator == "&&":
            skipped, ran = outcome.on_failure, run_if_reached(node, inner, outcome.on_success)
            outcome = Outcome("", ran.on_success, either(skipped, ran.on_failure))
        else:
            has_alternatives = True
            skipped, ran = outcome.on_success, run_if_reached(node, inner, outcome.on_failure)
            outcome = Outcome("", either(skipped, ran.on_success), ran.on_failure)
        printed.append(ran.printed)
        if skipped is None:
            context.scope.values.update(layer.values)
        elif layer.values and goes_on(ran, context):
            optional.add(layer)
    optional.merge_into(context)
    text = any_of(printed) if has_alternatives else all_of(printed)
    return Outcome(text, outcome.on_success, outcome.on_failure)


def _branch(branch: syntax.Branch, context: Context) -> Outcome:
    layers: list[Scope] = []
    outcomes: list[Outcome] = []
    printed: list[str] = []

    def follow_arm(body: syntax.Node, after: Steps | None) -> None:
        layer = Scope(context.scope)
        outcome = run_if_reached(body, replace(context, scope=layer), after)
        outcomes.append(outcome)
        printed.append(outcome.printed)
        if after is not None and goes_on(outcome, context):
            layers.append(layer)

    tested = replace(context, is_tested=True)
    untaken: Steps | None = context.after
    with context.reading.budget:
        for condition, body in branch.arms:
            test = run_if_reached(condition, tested, untaken)
            printed.append(test.printed)
            follow_arm(body, test.on_success)
            untaken = test.on_failure
        follow_arm(branch.otherwise, untaken)
    merge(context.scope, layers, context.reading.budget)
    return one_of(outcomes, any_of(printed))


def _redirected(node: syntax.Redirected, context: Context) -> Outcome:
    context = replace(context, script=node.line) if node.line else context
    return redirects.redirected(node.redirects, [], partial(run, node.body), context)


_FOLLOWERS: dict[type[syntax.Node], Callable[[Any, Context], Outcome]] = {
    syntax.Command: commands.run_command,
    syntax.Condition: commands.run_condition,
    syntax.Pipeline: _pipeline,
    syntax.AndOr: _and_or,
    syntax.Sequence: _sequence,
    syntax.Subshell: _subshell,
    syntax.Background: _background,
    syntax.Negated: _negated,
    syntax.Branch: _branch,
    syntax.While: loops.run_while,
    syntax.For: loops.run_for,
    syntax.Function: functions.define,
    syntax.Redirected: _redirected,
}
