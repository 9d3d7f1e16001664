"""Where the service is and how to reach it."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import grpc

from interlock_client._errors import bad_input

_HOST_AND_PORT = re.compile(r"(?P<host>[\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})", re.ASCII)


def _variable(name: str, default: str = "") -> str:
    return os.environ.get(f"INTERLOCK_{name}", "").strip() or default


def _tls_variable() -> bool:
    value = _variable("TLS", "0")
    if value.lower() not in ("0", "1", "false", "true"):
        raise bad_input(f"INTERLOCK_TLS must be 1 or 0, not `{value}`")
    return value.lower() in ("1", "true")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A field that is not given is read from its variable: `tls_ca` from `INTERLOCK_TLS_CA`."""

    address: str = field(default_factory=partial(_variable, "ADDRESS", "127.0.0.1:7411"))
    """HOST:PORT or unix:///path."""
    agent_token: str = field(default_factory=partial(_variable, "AGENT_TOKEN"), repr=False)
    reviewer_token: str = field(default_factory=partial(_variable, "REVIEWER_TOKEN"), repr=False)
    tls: bool = field(default_factory=_tls_variable)
    """Use TLS with the default roots. Any of the three PEM files below also turns TLS on."""
    tls_ca: str = field(default_factory=partial(_variable, "TLS_CA"))
    tls_client_cert: str = field(default_factory=partial(_variable, "TLS_CLIENT_CERT"))
    tls_client_key: str = field(default_factory=partial(_variable, "TLS_CLIENT_KEY"))
    reconnect_timeout: float = 10
    """Seconds to retry a call that has had no reply, and to retry a wait past its deadline."""
    heartbeat_timeout: float = 25
    """Seconds of silence after which a call counts as cut."""

    def __post_init__(self) -> None:
        match = _HOST_AND_PORT.fullmatch(self.address)
        if not (self.address.startswith("unix:") or (match and 0 < int(match["port"]) < 65536)):
            raise bad_input(f"the address must be HOST:PORT or unix:///path, not `{self.address}`")
        if bool(self.tls_client_cert) != bool(self.tls_client_key):
            raise bad_input("set both INTERLOCK_TLS_CLIENT_CERT and INTERLOCK_TLS_CLIENT_KEY, or neither")

    @property
    def uses_tls(self) -> bool:
        return bool(self.tls or self.tls_ca or self.tls_client_cert)


def credentials(settings: Settings) -> grpc.ChannelCredentials | None:
    """The channel's TLS credentials, or None for plaintext."""
    paths = (settings.tls_ca, settings.tls_client_key, settings.tls_client_cert)
    if not settings.uses_tls:
        return None
    try:
        return grpc.ssl_channel_credentials(*(Path(path).read_bytes() if path else None for path in paths))
    except OSError as error:
        raise bad_input(f"cannot read a TLS file: {error}") from error


def metadata(token: str) -> tuple[tuple[str, str], ...]:
    if not (token.isascii() and token.isprintable()):
        raise bad_input("a token must be printable ASCII")
    return (("authorization", f"Bearer {token}"),) if token else ()


def channel_options(address: str) -> list[tuple[str, int]]:
    return [
        ("grpc.enable_http_proxy", not _is_local(address)),
        ("grpc.max_receive_message_length", -1),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 500),
        ("grpc.min_reconnect_backoff_ms", 5_000),  # Despite its name, the time allowed for connecting.
        # Pings find a dead connection, which a re-attach would otherwise reuse. They are rarer
        # than heartbeats, so that no server counts them as too many.
        ("grpc.keepalive_time_ms", 15_000),
        ("grpc.keepalive_timeout_ms", 5_000),
        ("grpc.http2.ping_timeout_ms", 5_000),
        ("grpc.http2.max_pings_without_data", 0),
    ]


def _is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]").lower()
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or address.startswith("unix:")
