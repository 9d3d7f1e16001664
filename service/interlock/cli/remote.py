"""For commands that call a running server."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from interlock_client import Client, Reviewer

F = TypeVar("F", bound=Callable[..., object])

_RECONNECT_SECONDS = 2
"""Seconds to keep trying a server that has never answered. A person is waiting."""


def address_option(command: F) -> F:
    """Adds the parameter `address`."""
    return click.option(
        "--address",
        envvar="INTERLOCK_ADDRESS",
        show_envvar=True,
        default="127.0.0.1:7411",
        show_default=True,
        help="The server's gRPC address.",
    )(command)


@contextmanager
def as_agent(address: str) -> Iterator["Client"]:
    _quieten_grpc()
    from interlock_client import Client, Settings

    with _reported(), Client(Settings(address=address, reconnect_timeout=_RECONNECT_SECONDS)) as client:
        yield client


@contextmanager
def as_reviewer(address: str, key: str = "") -> Iterator["Reviewer"]:
    """Without a key, this takes the token from INTERLOCK_REVIEWER_TOKEN or, on a terminal, asks for it."""
    _quieten_grpc()
    from interlock_client import Reviewer, Settings

    token = key or os.environ.get("INTERLOCK_REVIEWER_TOKEN", "")
    if not token and sys.stdin.isatty():
        token = click.prompt("Reviewer token", hide_input=True, err=True)
    settings = Settings(address=address, reviewer_token=token.strip(), reconnect_timeout=_RECONNECT_SECONDS)
    with _reported(), Reviewer(settings) as client:
        yield client


def servers_inbox() -> str:
    """The inbox at the address that the hook calls, if the environment names one."""
    address = os.environ.get("INTERLOCK_HTTP", "").strip()
    if not address or address.startswith("unix:"):
        return ""
    from interlock_client import Settings

    with _reported():
        return f"{'https' if Settings().uses_tls else 'http'}://{address}/"


def _quieten_grpc() -> None:
    """gRPC would log each failed handshake, which the command's own error reports once."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")


@contextmanager
def _reported() -> Iterator[None]:
    from interlock_client import InterlockError

    try:
        yield
    except InterlockError as error:
        raise click.ClickException(str(error)) from None
