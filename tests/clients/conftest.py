import os
from contextlib import ExitStack

import pytest

from tests.clients.builds import Builds
from tests.clients.driver import CLIENTS, Driver
from tests.clients.scripted_server import ScriptedServer


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return Builds(base.parent if "PYTEST_XDIST_WORKER" in os.environ else base)


@pytest.fixture(params=CLIENTS)
def driver_argv(request, builds):
    return builds.driver(request.param)


@pytest.fixture
def driver(driver_argv):
    with Driver(driver_argv) as driver:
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
