"""Real servers and databases. Those with a wide scope are shared, so give each test its own session."""

import uuid
from contextlib import ExitStack

import pytest

from tests.support.postgres import Postgres, find_programs
from tests.support.server import Server

ENGINES = ("sqlite", "postgres")


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip("Postgres is not installed (Debian's package is `postgresql`)")
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session", params=ENGINES)
def new_database(request, tmp_path_factory):
    """On each engine in turn, a function that makes an empty database and returns its URL."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database')}/interlock.db"


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """A server with the defaults, on SQLite. Do not stop it."""
    with Server(tmp_path_factory.mktemp("shared")) as server:
        yield server


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts a `Server` of the test's own, taking its flags and options, and ends it afterwards."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(
            Server(tmp_path_factory.mktemp("server"), *flags, **options)
        )


@pytest.fixture
def session_id():
    return f"session-{uuid.uuid4().hex[:12]}"
