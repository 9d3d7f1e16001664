"""Ask before two commands, then wait for the user. Answer with `interlock review`."""

import os

from interlock_client import AckOption, Client

SESSION = "example-python"

with Client() as client:
    for command in ("git status", "git push --force origin main"):
        decision = client.authorize(SESSION, command, cwd=os.getcwd(), wait_for_reviewer=True)
        print(f"{command}: {'allowed' if decision.allowed else 'refused'}")

    options = [AckOption(id="done", label="Yes"), AckOption(id="cancel", label="Give up")]
    ack = client.await_user_ack(SESSION, "Have you signed in?", options)
    print("choice:", ack.choice)
