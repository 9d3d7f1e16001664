"""A `grpc.aio` server whose handlers do nothing: empty_server.py [--tuned] ADDRESS

It runs on uvloop, as Interlock does. With `--tuned` it also schedules gRPC's threads as Interlock does.
"""

import asyncio
import gc
import sys
from contextlib import nullcontext
from typing import Any

import grpc
import uvloop

from interlock.rpc.scheduling import patient_threads
from interlock_client.v1 import policy_pb2 as pb
from interlock_client.v1.policy_pb2_grpc import add_PolicyServiceServicer_to_server
from interlock_client.v1.prompts_pb2 import PROMPT_STATE_PENDING


class Empty:
    async def ClassifyCommand(self, *_: object) -> pb.ClassifyCommandResponse:
        return pb.ClassifyCommandResponse()

    async def RecordDeparture(self, *_: object) -> pb.RecordDepartureResponse:
        return pb.RecordDepartureResponse()

    async def AwaitUserAck(self, _: object, context: grpc.aio.ServicerContext[Any, Any]) -> None:
        await context.write(pb.AwaitUserAckResponse(prompt_id="p", state=PROMPT_STATE_PENDING))
        await asyncio.Future()

    def __getattr__(self, _: str) -> object:
        return self.ClassifyCommand


async def serve(address: str) -> None:
    with patient_threads() if "--tuned" in sys.argv else nullcontext():
        server = grpc.aio.server()
    handlers: Any = Empty()
    add_PolicyServiceServicer_to_server(handlers, server)
    server.add_insecure_port(address)
    await server.start()
    gc.freeze()
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(serve(sys.argv[-1]))
