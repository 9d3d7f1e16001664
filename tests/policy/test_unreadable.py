"""Text that cannot be read is held, and is denied if it may reach a denied gate."""

import pytest

from interlock.model.evaluation import Verdict
from interlock.policy.loader import load_policy
from tests.policy.labelled import CWD, POLICY, classify

TOO_DEEP = "(" * 100 + "ls" + ") " * 100
DENIES_FORCE = load_policy('[gates]\n"git.force-push" = "deny"')


@pytest.mark.parametrize("unread", [TOO_DEEP, 'eval "$NEXT"', "if then fi"])
@pytest.mark.parametrize(
    "denied",
    ["interlock token new me --role reviewer", "inter'lock' stop", "echo {} > ~/.claude/settings.json"],
)
def test_a_limit_does_not_turn_a_deny_into_an_approval(unread, denied):
    assert classify(POLICY, f"{unread}\n{denied}", CWD).verdict is Verdict.DENY


def test_unread_text_that_names_no_denied_act_can_be_approved():
    assert classify(POLICY, f"{TOO_DEEP}\ngit push -f", CWD).verdict is Verdict.NEEDS_APPROVAL


@pytest.mark.parametrize("command", [f"{TOO_DEEP}\ngit push -f", "$TOOL push --force"])
def test_the_users_own_denies_hold_too(command):
    assert classify(DENIES_FORCE, command, CWD).verdict is Verdict.DENY


def test_a_deny_holds_with_the_unreadable_gate_off():
    policy = load_policy('[gates]\n"shell.unreadable" = "off"')
    assert classify(policy, TOO_DEEP, CWD).verdict is Verdict.ALLOW
    assert classify(policy, f"{TOO_DEEP}\ninterlock stop", CWD).verdict is Verdict.DENY
