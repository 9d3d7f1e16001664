"""Send a corpus of commands through `ClassifyCommand` on a real server. None of them is run.

INTERLOCK_CORPUS=FOLDER python -m scripts.classify_corpus

FOLDER holds `agent-commands.jsonl`: one JSON object on each line, with a `command`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from interlock_client import Client, InterlockError, Settings
from interlock_client.v1.gates_pb2 import Verdict


def main() -> int:
    if not (folder := os.environ.get("INTERLOCK_CORPUS")):
        sys.exit(__doc__)
    with Path(folder, "agent-commands.jsonl").open(encoding="utf-8-sig") as lines:
        commands = [json.loads(line)["command"] for line in lines if line.strip()]
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as state:
        address = f"unix:{state}/socket"
        serve = [
            sys.executable,
            "-m",
            "interlock.cli",
            "serve",
            f"--state-dir={state}",
            f"--listen={address}",
        ]
        server = subprocess.Popen([*serve, "--http=127.0.0.1:0"], env={}, stdout=subprocess.DEVNULL)
        try:
            with Client(Settings(address=address, agent_token="", reconnect_timeout=30)) as client:
                for number, command in enumerate(commands, 1):
                    try:
                        outcomes[Verdict.Name(client.classify(command).verdict)] += 1
                    except InterlockError as error:
                        outcomes["errors"] += 1
                        print(f"command {number}: {error}", file=sys.stderr)
        finally:
            server.terminate()
            server.wait()
    print(json.dumps({"commands": len(commands), "errors": 0, **outcomes}))
    return 1 if outcomes["errors"] else 0


if __name__ == "__main__":
    sys.exit(main())
