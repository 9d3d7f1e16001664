import os
from contextlib import ExitStack

import pytest

from interlock_client import Client, Reviewer, Settings
from tests.clients.builds import Builds
from tests.clients.driver import CLIENTS, Driver
from tests.clients.pi import Pi
from tests.clients.scripted_server import ScriptedServer
from tests.support.server import clean_environment


@pytest.fixture(autouse=True)
def _without_the_users_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("INTERLOCK_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return Builds(base.parent if "PYTEST_XDIST_WORKER" in os.environ else base)


@pytest.fixture(params=CLIENTS)
def driver_argv(request, builds):
    return builds.driver(request.param)


@pytest.fixture
def driver(driver_argv, tmp_path):
    with Driver(driver_argv, clean_environment(tmp_path)) as driver:
        yield driver


@pytest.fixture
def scripted():
    with ExitStack() as stack:

        def start(*scripts, **options):
            server = ScriptedServer(scripts, **options)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def nowhere(tmp_path_factory):
    """An address at which nothing listens."""
    return f"unix://{tmp_path_factory.mktemp('no')}/s"


@pytest.fixture
def agent(shared_server):
    with Client(Settings(address=shared_server.address)) as client:
        yield client


@pytest.fixture
def reviewer(shared_server):
    with Reviewer(
        Settings(address=shared_server.address, reviewer_token=shared_server.reviewer_token)
    ) as client:
        yield client


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def pi(builds, shared_server, tmp_path_factory):
    builds.folder("typescript")
    with Pi(tmp_path_factory.mktemp("home"), {"INTERLOCK_ADDRESS": shared_server.address}) as pi:
        yield pi
