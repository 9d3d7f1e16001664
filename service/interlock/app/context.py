"""What the use cases share."""

from dataclasses import dataclass

from interlock.app.credentials import Credentials
from interlock.app.declarations import Declarations
from interlock.app.disk import SharedDisks
from interlock.app.metrics import Metrics
from interlock.app.process_pool import ProcessPool
from interlock.app.waits import WaitRegistry
from interlock.policy.policy import Policy
from interlock.store.store import Store


@dataclass(slots=True, kw_only=True)
class Context:
    policy: Policy
    """Replaced whole on a reload."""
    store: Store
    waits: WaitRegistry
    credentials: Credentials
    declarations: Declarations
    disks: SharedDisks
    metrics: Metrics
    pool: ProcessPool
