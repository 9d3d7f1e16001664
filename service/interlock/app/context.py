"""What the use cases share."""

from dataclasses import dataclass, field

from interlock.app.board import Board
from interlock.app.credentials import Credentials
from interlock.app.helpers import Helpers
from interlock.app.metrics import Metrics
from interlock.policy.policy import Policy
from interlock.store.store import Store

REPLAY_SECONDS = 60
"""How long a tool call that was allowed may be repeated, in case its reply was lost."""


@dataclass(slots=True)
class Context:
    policy: Policy
    """Replaced whole on a reload."""
    store: Store
    board: Board
    credentials: Credentials
    metrics: Metrics
    helpers: Helpers = field(default_factory=Helpers)
