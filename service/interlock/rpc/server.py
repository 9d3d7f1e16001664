"""A gRPC server with both services, health and reflection. It has no ports yet."""

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from interlock.app.credentials import Role
from interlock.app.requests import MAX_TOOL_INPUT_BYTES
from interlock.app.service import Interlock
from interlock.rpc.policy import PolicyHandlers
from interlock.rpc.review import ReviewHandlers
from interlock.rpc.routing import Wrap, add_service
from interlock.rpc.scheduling import patient_threads
from interlock_client.v1 import errors_pb2, policy_pb2, review_pb2  # noqa: F401 - reflection serves what is imported

_OPTIONS = {
    # The largest input of a tool, with room to spare.
    "grpc.max_receive_message_length": MAX_TOOL_INPUT_BYTES + (8 << 20),
    # Accept the pings of waiting clients, and find out about those that have vanished.
    "grpc.http2.min_ping_interval_without_data_ms": 1_000,
    "grpc.http2.max_ping_strikes": 0,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 60_000,
    # After a restart every wait re-attaches at once, and by default calls are dropped once 1,000 are queued.
    "grpc.server.max_pending_requests": 50_000,
    "grpc.server.max_pending_requests_hard_limit": 60_000,
}


async def create_server(
    service: Interlock, *, client_certificates: bool, shares_ports: bool, wrap: Wrap | None
) -> tuple[grpc.aio.Server, health.aio.HealthServicer]:
    with patient_threads():
        # By default, a second server would share the port in silence.
        server = grpc.aio.server(options=[*_OPTIONS.items(), ("grpc.so_reuseport", int(shares_ports))])
    status = health.aio.HealthServicer()
    names = [health.SERVICE_NAME, reflection.SERVICE_NAME]
    # The use cases that change anything refuse an auditor themselves.
    for descriptor, handlers, role in (
        (policy_pb2.DESCRIPTOR.services_by_name["PolicyService"], PolicyHandlers(service), Role.AGENT),
        (review_pb2.DESCRIPTOR.services_by_name["ReviewService"], ReviewHandlers(service), Role.AUDITOR),
    ):
        add_service(
            server, descriptor, handlers, service, role, client_certificates=client_certificates, wrap=wrap
        )
        await status.set(descriptor.full_name, health_pb2.HealthCheckResponse.SERVING)
        names.append(descriptor.full_name)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection(names, server)
    return server, status
