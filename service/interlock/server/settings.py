"""What `interlock serve` is told. This module stays quick to import."""

import base64
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import platformdirs

from interlock.hosts.interaction import is_loopback


class StartupError(Exception):
    """The server cannot start. The message says why and what to do."""


@dataclass(frozen=True, slots=True)
class Address:
    """A TCP host and port, or a Unix socket."""

    host: str = ""
    port: int = 0
    path: Path | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `HOST:PORT`, `[IPV6]:PORT` or `unix:PATH`."""
        if text.startswith("unix:") and (path := text.removeprefix("unix:").removeprefix("//")):
            return cls(path=Path(path).expanduser().absolute())
        host, _, port = text.rpartition(":")
        if not (host and port.isascii() and port.isdigit() and int(port) < 65_536):
            raise ValueError(
                f"`{text}` is not an address; write HOST:PORT, such as 127.0.0.1:7411, or unix:PATH"
            )
        return cls(host.removeprefix("[").removesuffix("]"), int(port))

    @property
    def is_local(self) -> bool:
        """Whether only this machine can reach it."""
        return self.path is not None or is_loopback(self.host)

    def __str__(self) -> str:
        if self.path:
            return f"unix:{self.path}"
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True, slots=True)
class WebhookTarget:
    url: str = field(repr=False)
    key: bytes = field(repr=False)
    """Empty if messages are not to be signed."""

    @classmethod
    def parse(cls, url: str, secret: str) -> Self:
        """A secret is `whsec_` and base64, as Standard Webhooks writes it, or else any text."""
        if not _is_web_url(url):
            raise StartupError("the webhook's URL must be a whole http:// or https:// URL")
        if not secret.startswith("whsec_"):
            return cls(url, secret.encode())
        try:
            if key := base64.b64decode(secret.removeprefix("whsec_"), validate=True):
                return cls(url, key)
        except ValueError:
            pass
        raise StartupError("INTERLOCK_WEBHOOK_SECRET starts with `whsec_`, so the rest must be base64")


@dataclass(frozen=True, slots=True)
class SignOnSettings:
    """The OpenID Connect provider through which people sign in to the inbox."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    groups_claim: str
    scopes: str
    reviewers: tuple[str, ...]
    """The groups and verified e-mail addresses that may answer."""
    auditors: tuple[str, ...]
    """The groups and verified e-mail addresses that may only read."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """The background server's settings are kept across upgrades, so a field that is added needs a default."""

    listen: tuple[Address, ...]
    http: Address
    metrics: Address | None
    traces: str | None
    workers: int
    sign_in_link: bool
    public_url: str | None
    interaction: str
    """auto, native or browse."""
    webhook: WebhookTarget | None
    notify: tuple[str, ...] = field(default=(), repr=False)
    """Apprise URLs, which hold credentials."""
    sign_on: SignOnSettings | None = None
    state_dir: Path
    database: str = field(repr=False)
    policy: Path | None
    workspaces: tuple[Path, ...] = ()
    """Folders that the server shares with its agents, under the same paths."""
    shared_disk: bool = True
    """False where even a local caller may have another disk, as in a container."""
    agent_token: str = field(repr=False)
    reviewer_token: str = field(repr=False)
    tls_cert: Path | None
    tls_key: Path | None
    tls_client_ca: Path | None
    heartbeat: float
    max_waits: int
    log_level: str

    @property
    def shares_every_folder(self) -> bool:
        """Whether any path that an agent names is surely the same path here."""
        is_local = all(address.is_local for address in (*self.listen, self.http))
        return self.shared_disk and is_local and not self.workspaces


def secret(name: str) -> str:
    """Secrets have no flags, since any user can read a command line."""
    return os.environ.get(f"INTERLOCK_{name}", "").strip()


def parse_public_url(text: str) -> str:
    """The inbox's address, ending in a slash."""
    if not _is_web_url(text) or re.search(r"[?#@<>|]", text):
        raise ValueError("write a URL with no user, query or fragment, such as https://interlock.example.com")
    return f"{text.rstrip('/')}/"


def parse_collector_url(text: str) -> str:
    if not _is_web_url(text):
        raise ValueError("write the URL of an OTLP/gRPC collector, such as http://127.0.0.1:4317")
    return text


def _is_web_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        is_whole = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return is_whole and text.isprintable() and " " not in text


def default_state_dir() -> Path:
    return platformdirs.user_state_path("interlock", appauthor=False)


def database_location(database: str | None, state_dir: Path) -> str:
    return database or str(state_dir / "interlock.db")
