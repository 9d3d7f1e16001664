"""How the kernel treats gRPC's threads."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def patient_threads() -> Iterator[None]:
    """Threads that start in this block wait for a free core, where they would have preempted the event loop.

    gRPC wakes its threads at each step of a call. When they share the loop's core, letting them cut in
    costs a fifth of the peak rate.
    """
    is_changed = False
    if sys.platform == "linux":
        with suppress(OSError):  # a sandbox may forbid it
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                is_changed = True
    try:
        yield
    finally:
        if sys.platform == "linux" and is_changed:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
