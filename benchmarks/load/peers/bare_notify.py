"""Time a one-row commit with NOTIFY until another connection hears it: bare_notify.py URL SECONDS"""

import json
import sys
import time

import psycopg

_PAUSE = 0.005
"""As between the answers that the Go driver sends."""


def measure(url: str, seconds: float) -> list[float]:
    with psycopg.connect(url, autocommit=True) as writer, psycopg.connect(url, autocommit=True) as listener:
        writer.execute("CREATE TABLE IF NOT EXISTS bare AS SELECT 0 AS n")
        listener.execute("LISTEN bare")
        latencies, end = [], time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(_PAUSE)
            start = time.perf_counter()
            # One message, which Postgres runs as one transaction.
            writer.execute("UPDATE bare SET n = n + 1; NOTIFY bare")
            list(listener.notifies(stop_after=1))
            latencies.append(time.perf_counter() - start)
        return latencies


if __name__ == "__main__":
    seconds = float(sys.argv[2])
    json.dump({"seconds": seconds, "latencies": measure(sys.argv[1], seconds)}, sys.stdout)
