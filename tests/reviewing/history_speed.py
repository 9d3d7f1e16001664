"""How long the history page's calls take on a long log: `python -m tests.reviewing.history_speed`."""

import json
import statistics
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path
from urllib.request import Request, urlopen

from interlock.policy.gates import Tier
from tests.reviewing.agents import backdate, entry
from tests.support.server import Server

DAYS, EACH_DAY, GATES, EACH_SESSION = 400, 2_500, 20, 1_000
MONTH = f"from={date.today() - timedelta(230)}&to={date.today() - timedelta(200)}"
FILTERS = ["", "session=s-500", "gate=pack.gate-7", "tier=hard", MONTH, f"gate=pack.gate-7&tier=hard&{MONTH}"]


def log():
    for day in range(DAYS):
        entries = [
            entry(
                session_id=f"s-{number // EACH_SESSION}",
                gate=f"pack.gate-{number % GATES}",
                tier=Tier.SOFT if number % 3 else Tier.HARD,
            )
            for number in range(day * EACH_DAY, (day + 1) * EACH_DAY)
        ]
        yield time.time() - (DAYS - day) * 86_400, entries


def call(server, path, key="", body=None):
    origin = f"http://{server.http}"
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json", "Origin": origin}
    with urlopen(Request(f"{origin}/api/{path}", body and json.dumps(body).encode(), headers)) as reply:
        return reply.read()


def milliseconds(server, path, key):
    start = time.perf_counter()
    call(server, path, key)
    return (time.perf_counter() - start) * 1_000


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, database=backdate(Path(folder, "log.db"), log())) as server,
    ):
        key = json.loads(call(server, "sign-in", body={"token": server.reviewer_token}))["key"]
        for path in (f"{name}?{query}" for query in FILTERS for name in ("history", "stops")):
            print(f"{statistics.median(milliseconds(server, path, key) for _ in range(9)):7.1f} ms  {path}")


if __name__ == "__main__":
    main()
