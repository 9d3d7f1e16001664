"""Trying the `matches` and `ignores` examples of rules and exceptions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from interlock.model.gates import Gate, Tier
from interlock.model.requests import Action, Command, Request, ToolCall
from interlock.policy.examiner import examine
from interlock.policy.rule_set import RuleSet
from interlock.policy.rules import CallPattern, Example, Exemption, Rule, listed
from interlock.policy.schema import Layer
from interlock.readers.programs.options import Options

EXAMPLE_CWD = "/home/user/project"


def patterns_of(layer: Layer) -> Iterator[tuple[str, CallPattern]]:
    """Each rule and exception, with its place in the layer."""
    for number, rule in enumerate(layer.rules, 1):
        yield f"rules[{number}]", rule
    for number, exception in enumerate(layer.exceptions, 1):
        yield f"exceptions[{number}]", exception


def example_problems(layer: Layer, rules: Sequence[Rule], tables: Mapping[str, Options]) -> Iterator[str]:
    """Try each rule of `layer` alone on its examples, and each exception against all of `rules`."""
    for place, pattern in patterns_of(layer):
        if isinstance(pattern, Exemption):
            raising = [rule for rule in rules if rule.gate == pattern.gate]
            stricter, milder = RuleSet(raising, [], tables), RuleSet(raising, [pattern], tables)
        else:
            assert isinstance(pattern, Rule)
            stricter, milder = RuleSet([pattern], [], tables), RuleSet([], [], tables)
        for key, examples in (("matches", pattern.matches), ("ignores", pattern.ignores)):
            for example in examples:
                if problem := _problem(pattern, example, key == "matches", stricter, milder):
                    yield f"{place}.{key}: `{_shown(example)}` {problem}"


def _problem(
    pattern: CallPattern, example: Example, must_match: bool, stricter: RuleSet, milder: RuleSet
) -> str | None:
    action = _action(pattern, example)
    if action is None:
        return "is not a tool call; write its arguments as a table, such as { amount = 500 }"
    is_matched = _times_raised(stricter, action, pattern.gate) > _times_raised(milder, action, pattern.gate)
    if must_match and not is_matched:
        return "is not matched; widen the entry or mend the example"
    if is_matched and not must_match:
        return "is matched; narrow the entry or mend the example"
    return None


def _action(pattern: CallPattern, example: Example) -> Action | None:
    """An example of a tool call is a table, or JSON, of its arguments or else of `tool` and `input`."""
    if isinstance(example, str):
        if not pattern.tool:
            return Command(example)
        try:
            example = msgspec.json.decode(example, type=dict)
        except msgspec.DecodeError:
            return None
    assert isinstance(example, dict)
    if example.keys() in ({"tool"}, {"tool", "input"}) and isinstance(example.get("input", {}), dict):
        return ToolCall(str(example["tool"]), example.get("input", {}))
    if not pattern.tool:
        return None
    return ToolCall(listed(pattern.tool)[0].partition("|")[0], example)


def _times_raised(rules: RuleSet, action: Action, gate_id: str) -> int:
    gates = defaultdict(lambda: Gate("", Tier.OFF, ""), {gate_id: Gate(gate_id, Tier.HARD, "")})
    examination = examine(rules, gates, Request(action, EXAMPLE_CWD), None)
    return sum(len(act.findings) for act in examination.acts)


def _shown(example: Example) -> str:
    return example if isinstance(example, str) else msgspec.json.encode(example).decode()
