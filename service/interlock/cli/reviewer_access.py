"""For commands that act as a reviewer. Beside the server, access to its database is proof enough."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click
from click.core import ParameterSource

from interlock.cli.remote import address_option, as_reviewer
from interlock.cli.storage import missing_file, storage_options, with_store
from interlock.server.settings import Address

if TYPE_CHECKING:
    from interlock_client import Reviewer

F = TypeVar("F", bound=Callable[..., object])


def access_options(command: F) -> F:
    """Adds the parameters of `open_reviewer`."""
    name_option = click.option(
        "--as", "name", default="", metavar="NAME", help="The reviewer token to act as, beside the server."
    )
    return name_option(address_option(storage_options(command)))


@contextmanager
def open_reviewer(name: str, address: str, state_dir: Path, database: str | None) -> Iterator["Reviewer"]:
    from interlock.server.noted_addresses import GRPC, read_note

    if click.get_current_context().get_parameter_source("address") is ParameterSource.DEFAULT:
        address = read_note(state_dir, GRPC) or address
    has_token = bool(os.environ.get("INTERLOCK_REVIEWER_TOKEN", "").strip())
    is_beside_server = _is_on_this_machine(address) and not missing_file(state_dir, database)
    if name and not is_beside_server:
        raise click.UsageError("--as works only on the server's machine, with its database")
    if is_beside_server and (name or not has_token):
        with _passing_key(name, state_dir, database) as key, as_reviewer(address, key) as reviewer:
            yield reviewer
    else:
        with as_reviewer(address) as reviewer:
            yield reviewer


@contextmanager
def _passing_key(name: str, state_dir: Path, database: str | None) -> Iterator[str]:
    """A key that stands for a stored reviewer token while the command runs. It is empty if there is none."""
    from interlock.app.sign_ins import SignIns

    key = with_store(state_dir, database, lambda store: SignIns.beside_server(store).new_key(name))
    try:
        yield key
    finally:
        with suppress(click.ClickException):  # Nobody else has seen the key, so it may be left to expire.
            with_store(state_dir, database, lambda store: SignIns.beside_server(store).sign_out(key))


def _is_on_this_machine(address: str) -> bool:
    """A key from this machine's database is sent to no other."""
    from interlock.hosts.interaction import is_loopback

    try:
        parsed = Address.parse(address)
    except ValueError:
        return False
    return parsed.path is not None or is_loopback(parsed.host)
