"""For commands that read the record: from a server, or straight from the database."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

import click
from click.core import ParameterSource

from interlock.cli.remote import address_option, as_reviewer
from interlock.cli.storage import existing_database, storage_options

if TYPE_CHECKING:
    from interlock_client.v1.review_pb2 import ListDecisionsRequest, ListDecisionsResponse
    from interlock_client.v1.sessions_pb2 import Session

F = TypeVar("F", bound=Callable[..., object])


class Records(Protocol):
    def decisions_page(self, request: "ListDecisionsRequest") -> "ListDecisionsResponse": ...

    def sessions(self, session_id: str = "") -> Iterator["Session"]: ...


def source_options(command: F) -> F:
    """Adds the parameters of `open_records`."""
    return address_option(storage_options(command))


@contextmanager
def open_records(address: str, state_dir: Path, database: str | None) -> Iterator[Records]:
    """A flag decides. Without one, a reviewer token means the server, and its absence the database."""
    source_of = click.get_current_context().get_parameter_source
    flags = {n for n in ("address", "state_dir", "database") if source_of(n) is ParameterSource.COMMANDLINE}
    if "address" in flags or (os.environ.get("INTERLOCK_REVIEWER_TOKEN") and not flags):
        with as_reviewer(address) as reviewer:
            yield reviewer
    else:
        from interlock.cli.stored_records import open_stored_records

        with open_stored_records(existing_database(state_dir, database)) as records:
            yield records
