"""When to try a call again. No I/O: the sync and async transports both follow it."""

import random
import time
from dataclasses import dataclass

from grpc import StatusCode

from interlock_client._errors import InterlockError
from interlock_client._settings import Settings

FIRST_CONTACT_SECONDS = 1.0
"""Seconds to try a server that has never replied: just longer than the channel's own backoff."""
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 2.0
DEFAULT_WAIT_SECONDS = 15 * 60

_PROXY_CUTS = (StatusCode.CANCELLED, StatusCode.DEADLINE_EXCEEDED, StatusCode.INTERNAL, StatusCode.UNKNOWN)


@dataclass
class Contact:
    """What all of a client's calls know about its server."""

    settings: Settings
    reached: bool = False
    closed: bool = False

    def check_open(self) -> None:
        if self.closed:
            raise InterlockError(StatusCode.CANCELLED, "", "the client is closed")


class Retry:
    """The attempts of one call. Once attached, a wait is retried until its `timeout` has passed.

    With no timeout the deadline is the policy's, so the usual one is counted from the latest message.
    """

    def __init__(self, contact: Contact, timeout: float | None = None) -> None:
        self._contact = contact
        self._timeout = timeout
        self._started = time.monotonic()
        self._attached = False
        self._pause = FIRST_PAUSE_SECONDS

    def note_reply(self) -> None:
        """Note that a message came."""
        self._attached = self._contact.reached = True
        self._pause = FIRST_PAUSE_SECONDS
        if not self._timeout:
            self._started = time.monotonic()

    def pause_after(self, error: InterlockError) -> float:
        """Return the seconds to sleep before the next attempt, or raise if there is to be none."""
        self._contact.reached |= bool(error.reason)
        is_cut = error.code is StatusCode.UNAVAILABLE or (error.code in _PROXY_CUTS and not error.reason)
        self._contact.check_open()
        if not is_cut:
            raise error
        remaining = self._started + self._seconds_allowed() - time.monotonic()
        if remaining <= 0:
            raise error if error.reason else self._unreachable(error)
        pause = self._pause * random.uniform(0.5, 1)
        self._pause = min(self._pause * 2, LONGEST_PAUSE_SECONDS)
        return min(pause, remaining)

    def _seconds_allowed(self) -> float:
        if not self._contact.reached:
            return FIRST_CONTACT_SECONDS
        lifetime = (self._timeout or DEFAULT_WAIT_SECONDS) if self._attached else 0
        return lifetime + self._contact.settings.reconnect_timeout

    def _unreachable(self, cause: InterlockError) -> InterlockError:
        remedy = "start it with `interlock serve --detach`, or set INTERLOCK_ADDRESS"
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            remedy = "its certificate is not trusted; set INTERLOCK_TLS_CA to the file of its authority"
        message = f"cannot reach Interlock at {self._contact.settings.address}: {remedy} ({cause})"
        return InterlockError(StatusCode.UNAVAILABLE, "", message)
