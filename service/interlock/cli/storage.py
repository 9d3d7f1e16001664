"""For commands that open the database themselves, with no server."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from interlock.server.settings import database_location, default_state_dir

if TYPE_CHECKING:
    from interlock.store.store import Store

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., object])


state_dir_option = click.option(
    "--state-dir",
    envvar="INTERLOCK_STATE_DIR",
    show_envvar=True,
    type=click.Path(file_okay=False, path_type=Path),
    default=default_state_dir,
    show_default="the user's state folder",
    help="Where Interlock keeps its files.",
)


def storage_options(command: F) -> F:
    """Adds the parameters `state_dir` and `database`."""
    database = click.option(
        "--database",
        envvar="INTERLOCK_DATABASE",
        show_envvar=True,
        metavar="URL",
        show_default="SQLite in the state folder",
        help="A postgresql:// or sqlite:/// URL.",
    )
    return state_dir_option(database(command))


def with_store(state_dir: Path, database: str | None, work: Callable[["Store"], Awaitable[R]]) -> R:
    """Open the database, run `work`, and turn any refusal into the command's error."""
    import asyncio

    from interlock.model.errors import InterlockError
    from interlock.store.engines import DatabaseError
    from interlock.store.store import Store

    async def run() -> R:
        async with Store.open(database_location(database, state_dir)) as store:
            return await work(store)

    try:
        return asyncio.run(run())
    except (DatabaseError, InterlockError) as error:
        raise click.ClickException(str(error)) from None


@contextmanager
def database_errors() -> Iterator[None]:
    """Turn any failure of a database that is used directly into the command's error."""
    from sqlalchemy.exc import DBAPIError

    from interlock.store.engines import DatabaseError

    try:
        yield
    except (DatabaseError, OSError) as error:
        raise click.ClickException(str(error)) from None
    except DBAPIError as error:
        raise click.ClickException(f"the database failed: {error.orig}") from None


def existing_database(state_dir: Path, database: str | None) -> str:
    """Opening a mistyped path would make a new database, whose empty log looks like good news."""
    if file := missing_file(state_dir, database):
        raise click.ClickException(
            f"there is no database at {file}; run `interlock serve` first, or name one with --database"
        )
    location = database_location(database, state_dir)
    if "://" not in (path := location.removeprefix("sqlite:///")):
        from interlock.store.copies import problem_with_copy

        if problem := problem_with_copy(Path(path).expanduser().resolve()):
            raise click.ClickException(problem)
    return location


def missing_file(state_dir: Path, database: str | None) -> str | None:
    file = database_location(database, state_dir).removeprefix("sqlite:///")
    return file if "://" not in file and not Path(file).expanduser().exists() else None
