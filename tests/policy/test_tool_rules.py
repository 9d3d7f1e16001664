"""Rules and exceptions that name a tool and a condition."""

import pytest

from interlock.model.requests import Request, ToolCall
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import PolicyError, load_policy

REFUNDS = """
[gates]
"billing.refund" = { tier = "hard", default = "a human approves large refunds" }

[[rules]]
gate = "billing.refund"
tool = "refund|mcp__*__refund"
when = "input.amount > 100"
reason = "{} pays out more than 100"
matches = [{ amount = 5000 }, '{"amount": 101}', { tool = "mcp__shop__refund", input = { amount = 200 } }]
ignores = [{ amount = 100 }, { tool = "charge", input = { amount = 5000 } }]

[[exceptions]]
gate = "billing.refund"
tool = "refund"
when = "input.account.startsWith('test-')"
matches = [{ amount = 5000, account = "test-1" }]
ignores = [{ amount = 5000, account = "live-1" }]
"""
POLICY = load_policy(REFUNDS)


def judged(tool, **arguments):
    return evaluate(POLICY, Request(ToolCall(tool, arguments), "/home/dev/shop"))


@pytest.mark.parametrize(
    ("tool", "amount", "is_held"),
    [
        ("refund", 5000, True),
        ("refund", 100.5, True),
        ("Refund", 5000.0, True),
        ("mcp__shop__refund", 5000, True),
        ("refund", 100, False),
        ("refund", 100.0, False),
        ("refund_policy", 5000, False),
    ],
)
def test_a_condition_decides(tool, amount, is_held):
    reasons = [finding.reason for finding in judged(tool, amount=amount).findings]
    assert reasons == ([f"`{tool}` pays out more than 100"] if is_held else [])


@pytest.mark.parametrize("arguments", [{}, {"amount": "5"}, {"amount": None}, {"amount": float("nan")}])
def test_a_condition_that_cannot_be_tested_holds_the_call(arguments):
    (finding,) = judged("refund", **arguments).findings
    assert finding.gate == "billing.refund"
    assert "cannot be tested" in finding.reason


def test_an_exception_lifts_the_gate_and_is_reported():
    evaluation = judged("refund", amount=5000, account="test-9")
    assert (evaluation.findings, [finding.gate for finding in evaluation.excepted]) == (
        (),
        ["billing.refund"],
    )
    assert judged("refund", amount=5000, account=7).findings


@pytest.mark.parametrize(
    ("before", "after", "problem"),
    [
        ("input.amount > 100", "input.amount >", "rules[1].when: it is not valid CEL: at 1:15: Syntax error"),
        ("input.amount > 100", "amount > 100", "undeclared reference to 'amount'"),
        ("input.amount > 100", "size(input)", "it must be true or false"),
        ("input.amount > 100", "input.amont > 100", 'rules[1].ignores: `{"amount":100}` is matched'),
        ("{ amount = 5000 }, ", '"refund 5000", ', "`refund 5000` is not a tool call"),
        ('tool = "refund|mcp__*__refund"', 'program = "pay"', "a condition tests a tool's input"),
        ('when = "input.amount > 100"', 'options = ["-f"]', "it does not go with `tool`"),
    ],
)
def test_a_mistake_is_named(before, after, problem):
    with pytest.raises(PolicyError) as error:
        load_policy(REFUNDS.replace(before, after, 1))
    assert problem in str(error.value)
