"""Ask Interlock before an agent acts. Messages and enums are in `interlock_client.v1`."""

from interlock_client._agent import AsyncClient, Client
from interlock_client._errors import InterlockError, RefusedError
from interlock_client._guard import Guard, guarded
from interlock_client._reviewer import Reviewer
from interlock_client._rpcs import Ack, Circumstances
from interlock_client._settings import Settings
from interlock_client.v1.prompts_pb2 import AckOption

__all__ = [
    "Ack",
    "AckOption",
    "AsyncClient",
    "Circumstances",
    "Client",
    "Guard",
    "InterlockError",
    "RefusedError",
    "Reviewer",
    "Settings",
    "guarded",
]
