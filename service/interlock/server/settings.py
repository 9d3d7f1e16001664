"""What `interlock serve` is told. This module stays quick to import."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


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

    def __str__(self) -> str:
        if self.path:
            return f"unix:{self.path}"
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    listen: tuple[Address, ...]
    http: Address
    state_dir: Path
    database: str
    policy: Path | None
    agent_token: str
    reviewer_token: str
    tls_cert: Path | None
    tls_key: Path | None
    tls_client_ca: Path | None
    heartbeat: float
    max_waits: int
    log_level: str


def default_state_dir() -> Path:
    return platformdirs.user_state_path("interlock", appauthor=False)


def database_location(database: str | None, state_dir: Path) -> str:
    return database or str(state_dir / "interlock.db")
