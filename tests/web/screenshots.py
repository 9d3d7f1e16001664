"""Pictures of the inbox, with made-up history: `python -m tests.web.screenshots FOLDER`."""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from interlock.model.decisions import DecisionKind
from interlock.model.gates import Tier
from tests.support import agents, calls
from tests.support.browsers import chromium, printed_link
from tests.support.server import Server, clean_environment

SESSION = "checkout-retries"
COMMANDS = {
    "git.force-push": calls.FORCE_PUSH,
    "git.discard-work": "git checkout -- .",
    "git.no-verify": "git push --no-verify",
    "git.history-rewrite": "git rebase -i HEAD~4",
}


def history():
    dice = random.Random(1)
    for days_ago in range(29, 0, -1):
        gates = dice.choices(list(COMMANDS), [5, 3, 2, 1], k=dice.choice([0, 2, 4, 7, 9]))
        common = {
            "kind": DecisionKind.DECLINE,
            "tier": Tier.HARD,
        }
        yield (
            time.time() - days_ago * 86_400,
            [agents.entry(gate=gate, chosen=COMMANDS[gate], **common) for gate in gates],
        )


def repository(folder):
    """One with uncommitted work to lose."""
    folder.mkdir()
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    (folder / "retry.py").write_text("ATTEMPTS = 3\n")
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Add retries"]):
        env = clean_environment(folder.parent)
        subprocess.run(["git", *identity, *words], cwd=folder, env=env, check=True, capture_output=True)
    (folder / "retry.py").write_text("ATTEMPTS = 5\nBACKOFF = 2\n")
    return str(folder)


def fill(server, cwd):
    change = {"phase": "PHASE_IMPLEMENTING", "sizing": "SIZING_CHANGE", "active_slice": "backoff"}
    calls.update(server, SESSION, **change)
    agents.run(server, "search-index", "git commit --no-verify -m wip").answer("decline", "Fix the lint.")
    calls.depart(server, SESSION, chosen="skip test_gateway_timeout until the sandbox is back")
    agents.request_approval(server, SESSION, "git push --force-with-lease origin retries").answer("approve")
    why = "My retry change broke the build, so I want to start again from the last commit."
    command = "git fetch origin && git reset --hard HEAD && make test"
    return [
        agents.request_approval(server, SESSION, command, why=why, gate="git.destructive-reset", cwd=cwd),
        agents.ask(server, "rotate-keys", prompt="Did you finish the password reset in the browser?"),
    ]


def main(output):
    with tempfile.TemporaryDirectory() as scratch:
        database = agents.backdate(Path(scratch, "log.db"), history())
        with Server(scratch, database=database) as server, chromium() as browser:
            page = browser.new_page(device_scale_factor=1.5)
            page.on("console", lambda message: print(message.text))
            page.on("pageerror", print)

            def take(name, route, width=960, height=800, scheme="light"):
                page.set_viewport_size({"width": width, "height": height})
                page.emulate_media(color_scheme=scheme)
                page.goto(f"http://{server.http}/{route}")
                page.wait_for_timeout(1_200)
                page.screenshot(path=output / f"{name}.png")

            take("sign-in", "")
            take("empty", printed_link(server).rpartition("/")[2])
            shop = repository(Path(tempfile.gettempdir(), "shop"))  # a path that reads well
            try:
                waits = fill(server, shop)
            finally:
                shutil.rmtree(shop)
            page.reload()
            take("inbox", "#/", height=900)
            take("phone", "#/", width=375, height=1_150, scheme="dark")
            take("history", "#/history", height=750, scheme="dark")
            take("phone-history", "#/history", width=375, height=1_150)
            take("session", f"#/session?id={SESSION}")
            waits[0].answer("decline")
            server.kill()
            take("disconnected", "#/", height=860, scheme="dark")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
