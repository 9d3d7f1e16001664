"""Matching rules and exceptions that name a tool."""

from interlock.model.requests import ToolCall
from interlock.policy.conditions import ConditionError, holds
from interlock.policy.matching import glob_test
from interlock.policy.rules import CallPattern, Exemption, Rule, listed


def names_tool(pattern: CallPattern, tool: str) -> bool:
    return any(glob_test(name)(tool.lower()) for name in listed(pattern.tool))


def reason_to_stop(rule: Rule, call: ToolCall) -> str | None:
    """Why `rule` stops a call, if it does. A condition that cannot be evaluated stops it."""
    if not names_tool(rule, call.tool):
        return None
    try:
        if rule.when and not holds(rule.when, call):
            return None
    except ConditionError as error:
        return f"the condition `{rule.when}` cannot be tested, because {error}"
    return rule.reason.replace("{}", f"`{call.tool}`")


def covers_tool_call(exception: Exemption, call: ToolCall, gate: str) -> bool:
    if gate != exception.gate or not names_tool(exception, call.tool):
        return False
    try:
        return not exception.when or holds(exception.when, call)
    except ConditionError:
        return False
