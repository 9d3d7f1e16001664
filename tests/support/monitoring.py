"""Looking at a running `Server` from outside: its metrics and its processes."""

from urllib.request import ProxyHandler, build_opener

import psutil
from prometheus_client.parser import text_string_to_metric_families


def fetch(address, path):
    with build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=60) as reply:
        return reply.read().decode()


def metric(server, name, **labels):
    """The sum of the series that have these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(fetch(server.http, "/metrics"))
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


def children(server):
    return [child for child in psutil.Process(server.process.pid).children() if is_alive(child)]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
