"""An evaluation that takes too long is cut off, and allows nothing."""

import sys

from tests.support import calls
from tests.support.hooks import Hook, shell_event
from tests.support.monitoring import children, is_alive
from tests.support.server import until

WITH_A_SHORT_LIMIT = """
from interlock.app import guard
from interlock.cli import main
guard._EVALUATION_SECONDS = 0.2
main()
"""
SLOW_AND_HARMLESS = "for a in {1..30}; do for b in {1..30}; do touch $a$b; done; done; " * 2_000


def test_a_call_that_is_not_read_in_time_is_refused_and_its_helper_is_ended(start_server):
    server = start_server(program=(sys.executable, "-c", WITH_A_SHORT_LIMIT))

    with calls.refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "so it is not allowed"):
        calls.decide(server, "s", SLOW_AND_HARMLESS)
    hook = Hook(server.env, ["claude"], shell_event("claude", "s", SLOW_AND_HARMLESS))
    assert "so it is not allowed" in hook.failure()

    until(lambda: not any(map(is_alive, children(server))), "the helpers to be ended")
    assert calls.decide(server, "s", "ls").allowed
