"""Which paths an undo must leave alone, since an agent may run it."""

import os
import shlex
from collections.abc import Sequence

from interlock.model.findings import UNREADABLE
from interlock.model.requests import Command, Dialect, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.policy import Policy

_FORBIDDING_GATES = {"interlock.tamper", UNREADABLE}
_PATHS_AT_ONCE = 100


def protected_among(paths: Sequence[str], policy: Policy, project: str) -> set[str]:
    """Those that the policy would not let an agent delete, because they configure Interlock or an agent."""
    protected: set[str] = set()
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        group = paths[start : start + _PATHS_AT_ONCE]
        if _is_forbidden(group, policy, project):
            protected.update(path for path in group if _is_forbidden([path], policy, project))
    return protected


def _is_forbidden(paths: Sequence[str], policy: Policy, project: str) -> bool:
    command = shlex.join(["rm", "-r", "--", *paths]).encode(errors="replace").decode()
    evaluation = evaluate(
        policy, Request(Command(command, Dialect.BASH), cwd=project, home=os.path.expanduser("~"))
    )
    return any(finding.gate in _FORBIDDING_GATES for finding in (*evaluation.findings, *evaluation.watched))
