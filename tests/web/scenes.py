"""Made-up work for the inbox to show, in tests and in screenshots."""

import random
import subprocess
import time

from interlock.model.decisions import DecisionKind
from interlock.model.gates import Tier
from tests.support import agents, calls
from tests.support.server import clean_environment

SESSION = "checkout-retries"
TEAM_POLICY = """
[gates]
"git.no-verify" = { watch = true }
"shop.prices" = { tier = "hard", default = "never change prices unasked" }
"shop.refund" = { tier = "hard", default = "never refund more than 100 unasked" }

[[rules]]
gate = "shop.prices"
writes = ["/src/shop/prices.py"]
reason = "this file sets what customers pay"
alternative = "cp prices.py prices.proposed.py"
matches = ["rm /src/shop/prices.py"]
ignores = ["cat /src/shop/prices.py"]

[[rules]]
gate = "shop.refund"
tool = "refund"
when = "input.amount > 100"
reason = "the refund is large"
matches = [{ amount = 500 }]
ignores = [{ amount = 5 }]
"""
_COMMANDS = {
    "git.force-push": calls.FORCE_PUSH,
    "git.discard-work": "git checkout -- .",
    "git.no-verify": "git push --no-verify",
    "git.history-rewrite": "git rebase -i HEAD~4",
}
_CROWD_COMMANDS = [
    "git push --force-with-lease origin {name}",
    "psql $DATABASE_URL -c 'DROP TABLE {name}'",
    "cd deploy/staging && terraform init && terraform destroy -target module.{name}",
    "git push origin --delete {name}",
]
_CROWD_AGENTS = {
    "/src/shop": ("claude", "codex"),
    "/src/billing": ("gemini", "claude"),
    "/src/infra": ("copilot", "pi"),
}


def month_of_history():
    """Batches for `agents.backdate`."""
    dice = random.Random(1)
    common = {"kind": DecisionKind.DECLINE, "tier": Tier.HARD, "project": "/src/shop", "agent": "claude"}
    for days_ago in range(29, 0, -1):
        gates = dice.choices(list(_COMMANDS), [5, 3, 2, 1], k=dice.choice([0, 2, 4, 7, 9]))
        for minutes, gate in enumerate(gates):
            moment = time.time() - days_ago * 86_400 + minutes * 60
            yield moment, [agents.entry(gate=gate, chosen=_COMMANDS[gate], **common)]


def repository(folder, changed_files=1):
    """One with uncommitted work to lose."""
    folder.mkdir()
    files = [folder / "retry.py", *(folder / f"step_{number}.py" for number in range(1, changed_files))]
    for file in files:
        file.write_text("ATTEMPTS = 3\n")
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Add retries"]):
        env = clean_environment(folder.parent)
        subprocess.run(["git", *identity, *words], cwd=folder, env=env, check=True, capture_output=True)
    for file in files:
        file.write_text("ATTEMPTS = 5\nBACKOFF = 2\n")
    return folder


def crowd(server):
    """Thirty prompts from six sessions in three projects."""
    waits = []
    for turn, name in enumerate(["orders", "invoices", "search", "exports", "coupons"]):
        for project, names in _CROWD_AGENTS.items():
            for agent in names:
                command = _CROWD_COMMANDS[(turn + len(waits)) % len(_CROWD_COMMANDS)].format(name=name)
                session = f"{agent}-{project.removeprefix('/src/')}"
                waits.append(agents.run(server, session, command, cwd=project, agent=agent))
    return waits


def days_work(server, shop):
    """Some decisions and grants, and then an approval and a question that are pending."""
    where = {"cwd": str(shop), "agent": "claude"}
    change = {"phase": "PHASE_IMPLEMENTING", "sizing": "SIZING_CHANGE", "active_slice": "backoff"}
    calls.update(server, SESSION, agent="claude", project=str(shop), **change)
    billing = {"cwd": "/src/billing", "agent": "codex"}
    agents.run(server, "search-index", "psql -c 'DROP TABLE invoices'", **billing).answer(
        "decline", "Rename it."
    )
    calls.depart(server, SESSION, chosen="skip test_gateway_timeout until the sandbox is back")
    push = agents.run(server, SESSION, "git push --force-with-lease origin retries", **where)
    push.answer("approve", scope="APPROVAL_SCOPE_SESSION")
    assert push.result().allowed
    assert calls.decide(server, SESSION, "rm retry.py", **where).allowed
    why = "My retry change broke the build, so I want to start again from the last commit."
    command = "git fetch origin && git reset --hard HEAD && make test"
    return [
        agents.run(server, SESSION, command, description=why, **where),
        agents.ask(server, "search-index", prompt="Did you finish the password reset in the browser?"),
    ]
