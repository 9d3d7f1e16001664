"""`/healthz` and `/metrics`. Neither needs a credential."""

import asyncio
from collections.abc import Iterable, Sequence

from aiohttp import hdrs, web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.registry import Collector

from interlock.app.service import Interlock
from interlock.server.workers import Worker


def routes(service: Interlock, workers: Sequence[Worker]) -> list[web.RouteDef]:
    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def metrics(_: web.Request) -> web.Response:
        reports = await asyncio.gather(*(worker.report() for worker in workers))
        body = generate_latest(_ByWorker([service.metrics.registry.collect(), *reports]))
        return web.Response(body=body, headers={hdrs.CONTENT_TYPE: CONTENT_TYPE_PLAIN_0_0_4})

    return [web.get("/healthz", health), web.get("/metrics", metrics)]


class _ByWorker(Collector):
    """Each process keeps its own series. A sum would fall when one restarts, which Prometheus misreads."""

    def __init__(self, reports: Sequence[Iterable[Metric]]) -> None:
        self._reports = reports

    def collect(self) -> Iterable[Metric]:
        merged: dict[str, Metric] = {}
        for number, report in enumerate(self._reports):
            for each in report:
                family = merged.setdefault(each.name, Metric(each.name, each.documentation, each.type))
                for sample in each.samples:
                    family.add_sample(sample.name, sample.labels | {"worker": str(number)}, sample.value)
        return merged.values()
