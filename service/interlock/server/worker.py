"""One of the extra processes of `--workers`. It serves gRPC on the first process's ports, like a replica."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from interlock.app import child
from interlock.app.service import Interlock
from interlock.policy.loader import load_policy
from interlock.policy.policy import Policy
from interlock.server import garbage, runtime
from interlock.server.listeners import Listeners
from interlock.server.settings import Address, Settings, StartupError
from interlock.store.store import Store

Source = tuple[str, tuple[str, ...]]


def main() -> None:
    """The first answer says why it cannot start, if so. Each later question is the policy to follow."""
    questions = child.questions()
    if start := next(questions, None):
        settings, addresses, source = start
        try:
            runtime.run(settings, _serve(settings, addresses, source, questions))
        except StartupError as error:
            child.answer(str(error))


async def _serve(
    settings: Settings, addresses: Sequence[Address], source: Source, questions: Iterator[Any]
) -> None:
    async with (
        Store.open(settings.database) as store,
        runtime.service(settings, store, _policy(source)) as service,
        runtime.grpc_server(settings, service) as server,
    ):
        listeners = Listeners(settings, ExitStack())
        for address in addresses:
            listeners.join_grpc(server, address)
        await server.start()
        collecting = asyncio.create_task(garbage.collect(service))
        child.answer("")
        await asyncio.to_thread(_report, service, questions)
        collecting.cancel()


def _report(service: Interlock, sources: Iterator[Source]) -> None:
    for source in sources:
        if source != service.policy.source:
            service.policy = _policy(source)
        child.answer(list(service.metrics.registry.collect()))


def _policy(source: Source) -> Policy:
    return load_policy(source[0], protected=source[1])


if __name__ == "__main__":
    main()
