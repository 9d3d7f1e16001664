"""For commands that read the record: from a server, or straight from the database."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import click
from click.core import ParameterSource

from interlock.cli.remote import address_option, as_reviewer
from interlock.cli.storage import existing_database, missing_file, storage_options

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from interlock.model.decisions import Decision, LogFilter
    from interlock.present.pieces import Origin

F = TypeVar("F", bound=Callable[..., object])
Place = Any
"""A place in the log, in the form that its source gave. None is the start."""


class LogPage(NamedTuple):
    entries: list["Decision"]
    next_page: Place
    """None on the last page."""
    log_end: Place


class SessionStatus(NamedTuple):
    origin: "Origin"
    last_active_at: float
    status: str
    message: Callable[[], "Message"]
    """Gives the session as the API does. Only `--json` needs it, and its imports are slow."""


class Records(Protocol):
    def log_page(self, where: "LogFilter", after: Place, size: int, *, newest_first: bool) -> LogPage: ...

    def sessions(self, session_id: str = "", search: str = "") -> Iterator[SessionStatus]: ...


def source_options(command: F) -> F:
    """Adds the parameters of `open_records`."""
    return address_option(storage_options(command))


@contextmanager
def open_records(address: str, state_dir: Path, database: str | None) -> Iterator[Records]:
    if _asks_server(state_dir, database):
        from interlock.cli.served_records import ServedRecords

        with as_reviewer(address) as reviewer:
            yield ServedRecords(reviewer)
    else:
        from interlock.cli.reading import reading
        from interlock.cli.stored_records import StoredRecords

        with reading(existing_database(state_dir, database)) as read:
            yield StoredRecords(read)


def _asks_server(state_dir: Path, database: str | None) -> bool:
    """A flag decides. Without one, it does if there is a reviewer token, or an address and no database."""
    source_of = click.get_current_context().get_parameter_source
    flags = {n for n in ("address", "state_dir", "database") if source_of(n) is ParameterSource.COMMANDLINE}
    if flags:
        return "address" in flags
    if os.environ.get("INTERLOCK_REVIEWER_TOKEN"):
        return True
    names_address = source_of("address") is ParameterSource.ENVIRONMENT
    return names_address and not database and missing_file(state_dir, None) is not None


def json_line(message: "Message") -> str:
    """Pure ASCII, so that it too is safe in a terminal."""
    import json

    from google.protobuf.json_format import MessageToDict

    fields = MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return json.dumps(fields)
