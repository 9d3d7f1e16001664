"""One of the extra processes of `--workers`. It serves gRPC on the first process's ports, like a replica."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from interlock.app import child_process
from interlock.app.service import Interlock
from interlock.policy.policy import Policy
from interlock.server import garbage, runtime
from interlock.server.listeners import Listeners
from interlock.server.settings import Address, Settings, StartupError
from interlock.store.store import Store


def main() -> None:
    """The first reply says why it cannot start, if so. Each later request is the policy to follow."""
    requests = child_process.requests()
    if start := next(requests, None):
        settings, addresses, policy = start
        try:
            runtime.run(settings, _serve(settings, addresses, policy, requests))
        except StartupError as error:
            child_process.reply(str(error))


async def _serve(
    settings: Settings, addresses: Sequence[Address], policy: Policy, requests: Iterator[Any]
) -> None:
    async with (
        Store.open(settings.database) as store,
        runtime.service(settings, store, policy) as service,
        runtime.grpc_server(settings, service) as server,
    ):
        listeners = Listeners(settings, ExitStack())
        for address in addresses:
            listeners.join_grpc(server, address)
        await server.start()
        collecting = asyncio.create_task(garbage.collect(service))
        child_process.reply("")
        await asyncio.to_thread(_report, service, requests)
        collecting.cancel()


def _report(service: Interlock, policies: Iterator[Policy]) -> None:
    for policy in policies:
        if policy is not service.policy:
            policy.warm_up()
            service.policy = policy
        child_process.reply(list(service.metrics.registry.collect()))


if __name__ == "__main__":
    main()
