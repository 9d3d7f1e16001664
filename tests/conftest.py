"""Real servers and databases. Those with a wide scope are shared, so give each test its own session."""

import os
import shutil
import uuid
from contextlib import ExitStack

import pytest

from tests.support.postgres import Postgres, find_programs
from tests.support.server import Server, replica_pair

ENGINES = ("sqlite", "postgres")


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip("Postgres is not installed (Debian's package is `postgresql`)")
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("setpriv, which runs Postgres for root, is not installed (it is in util-linux)")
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


@pytest.fixture(scope="session")
def headless_server(new_database, tmp_path_factory):
    """A server on each engine, with quick heartbeats. Do not stop it, and never watch its prompts."""
    with Server(tmp_path_factory.mktemp("headless"), "--heartbeat=0.2", database=new_database()) as server:
        yield server


@pytest.fixture(scope="session")
def replicas(new_database, tmp_path_factory):
    """Two servers on one database, on each engine. Do not stop them."""
    with replica_pair(tmp_path_factory.mktemp("replicas"), new_database()) as pair:
        yield pair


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
